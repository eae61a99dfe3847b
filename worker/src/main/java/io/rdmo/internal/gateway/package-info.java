/**
 * The worker's port, and a thread for each client that has proved itself: its calls, its batches, or its memory.
 * Batches go into the same queues as a local client's, and no further.
 */
@NullMarked
package io.rdmo.internal.gateway;

import org.jspecify.annotations.NullMarked;
