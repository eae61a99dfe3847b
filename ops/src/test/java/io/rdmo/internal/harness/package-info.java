/**
 * Runs the real engine against in-memory queues, journal, regions and memory, all driven from one seed.
 * {@link io.rdmo.internal.harness.Rig} wires them together, for these tests and for the simulator.
 */
package io.rdmo.internal.harness;
