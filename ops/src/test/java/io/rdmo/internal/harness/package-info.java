/**
 * Runs the real engine against in-memory queues, journal, regions and memory, all driven from one seed.
 * {@link io.rdmo.internal.harness.Rig} wires them together, and {@link io.rdmo.internal.harness.Model} is the oracle.
 */
package io.rdmo.internal.harness;
