/**
 * The worker's threads and its journal: engine threads apply requests and never wait for a file,
 * and one supervisor finds targets, regions and endpoints for them.
 */
@NullMarked
package io.rdmo.internal.worker;

import org.jspecify.annotations.NullMarked;
