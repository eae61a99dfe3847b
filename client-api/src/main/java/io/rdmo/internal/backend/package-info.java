/** The interfaces through which the public API reaches a worker's directory, and their local implementation. */
@NullMarked
package io.rdmo.internal.backend;

import org.jspecify.annotations.NullMarked;
