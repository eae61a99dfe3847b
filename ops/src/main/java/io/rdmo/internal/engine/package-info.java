/**
 * Scheduling, fences, pauses, commit and recovery for one target.
 * The package has no I/O, threads or clock: queues, journal, regions and memory are ports.
 */
@NullMarked
package io.rdmo.internal.engine;

import org.jspecify.annotations.NullMarked;
