/**
 * A client of a worker on another host: calls over the control connection,
 * batches over a link, and memory that this process offers.
 */
@NullMarked
package io.rdmo.internal.remote;

import org.jspecify.annotations.NullMarked;
