/**
 * Reads a target's history without changing it: inspect, replay, blame and export. Each walks the journal and runs its
 * groups again from the queues, so each sees what the worker's own ops did.
 */
@NullMarked
package io.rdmo.internal.history;

import org.jspecify.annotations.NullMarked;
