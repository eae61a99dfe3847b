package io.rdmo.internal.engine;

/** What a committed group survives. */
public enum Durability {
    /** The death of any process. Nothing is forced to disk. */
    PROCESS_CRASH,

    /** Power loss too. Every group costs at least one round of forces, so groups are made as large as they can be. */
    POWER_LOSS
}
