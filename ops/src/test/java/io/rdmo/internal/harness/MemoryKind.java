package io.rdmo.internal.harness;

/** The memories that a {@link Rig} can run on. */
public enum MemoryKind {
    MAPPED,
    DELAYED
}
