package io.rdmo.internal.engine;

/** What a committed group survives. */
public enum Durability {
    /** The death of any process. Nothing is forced to disk. */
    PROCESS_CRASH,

    /** Power loss too. Each step of a commit is forced before the next, so groups are made as large as they can be. */
    POWER_LOSS
}
