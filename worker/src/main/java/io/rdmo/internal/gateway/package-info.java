/**
 * The worker's port, and a session for each admitted connection, which carries calls, batches or exposed memory.
 * The gateway only puts batches into the queues that local clients use too, and the engines take them from there.
 */
@NullMarked
package io.rdmo.internal.gateway;

import org.jspecify.annotations.NullMarked;
