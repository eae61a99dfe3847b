/**
 * Runs the production engine from one seed against fake queues, journal, disk and memory, through every failure it
 * guards against. A generator makes the program, a simulation runs it, and a referee holds each step to the model.
 */
package io.rdmo.simulator;
