package io.rdmo.internal.request;

/** How far the worker has run an endpoint: all that it needs to go on after a restart. The engine's thread owns it. */
public final class Progress {
    /** The last request that was applied or refused. */
    public long sequence;

    /** Where the queue holds that request's batch. */
    public long position;

    /** The bytes of the batches that are wholly behind. */
    public long volume;

    /** Every refusal there has been, standing or not. */
    public long refused;

    public final Ledger ledger = new Ledger();

    /** Whether the ledger differs from the one last stored. */
    public boolean ledgerChanged;
}
