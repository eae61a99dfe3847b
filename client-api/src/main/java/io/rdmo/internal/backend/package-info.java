/**
 * What the public API needs of the place where a worker runs, whether that is near or far,
 * and the near case: a directory on this host.
 */
@NullMarked
package io.rdmo.internal.backend;

import org.jspecify.annotations.NullMarked;
