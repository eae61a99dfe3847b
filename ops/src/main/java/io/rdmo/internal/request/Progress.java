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

    /** That of a reader who starts there, and knows of no refusal. */
    public static Progress at(long sequence, long position, long volume) {
        Progress progress = new Progress();
        progress.sequence = sequence;
        progress.position = position;
        progress.volume = volume;
        return progress;
    }
}
