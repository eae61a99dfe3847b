/**
 * Runs the production queue writer from one seed on real files, which it reuses. A model of the disk gives what a crash
 * may leave of those files, and a referee holds recovery, the worker's reader, salvage and history to a model.
 */
package io.rdmo.simulator.queue;
