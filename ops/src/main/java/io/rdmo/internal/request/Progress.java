package io.rdmo.internal.request;

/** How far the worker has run an endpoint: enough to resume after a restart. Only the engine's thread uses it. */
public final class Progress {
    /** The sequence of the last request that was applied or refused. */
    public long sequence;

    /** The queue position of the batch that holds request {@link #sequence}. */
    public long position;

    /** The total bytes of the batches that are wholly applied or refused. */
    public long volume;

    /** How many requests have ever been refused, whether or not the ledger still has them. */
    public long refused;

    public final Ledger ledger = new Ledger();

    /** Whether the ledger differs from the one last stored. */
    public boolean ledgerChanged;

    /** Creates the progress of a reader that starts at the given point, and knows of no refusal. */
    public static Progress at(long sequence, long position, long volume) {
        Progress progress = new Progress();
        progress.sequence = sequence;
        progress.position = position;
        progress.volume = volume;
        return progress;
    }
}
