package io.rdmo.internal.backend;

import io.rdmo.internal.queue.QueueWriter;
import io.rdmo.internal.request.ResultTable;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Gone;
import io.rdmo.internal.store.ResultFile;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The results of a {@link LockedQueue}'s endpoint, in their file. */
public final class LocalResultSlots implements ResultSlots, AutoCloseable {
    private final EndpointStore store;
    private final Counters counters;
    private final QueueWriter queue;
    private volatile @Nullable ResultFile file;
    private boolean isClosed;

    LocalResultSlots(EndpointStore store, Counters counters, QueueWriter queue) throws IOException {
        this.store = store;
        this.counters = counters;
        this.queue = queue;
        file = ResultFile.inherit(store, counters, queue.sequence());
    }

    @Override
    public @Nullable ResultTable table() {
        ResultFile current = file;
        return current == null ? null : current.table();
    }

    @Override
    public synchronized ResultTable createTable() throws IOException {
        if (isClosed) {
            throw new IllegalStateException("endpoint " + store.name() + " is closed");
        }
        ResultFile current = file;
        if (current == null) {
            queue.requirePresent();
            current = ResultFile.create(store);
            file = current;
        }
        return current.table();
    }

    @Override
    public void claim(int slot, long sequence) {
        Objects.requireNonNull(file).table().claim(slot, sequence);
    }

    @Override
    public long appliedSequence() {
        return counters.appliedSequence();
    }

    @Override
    public void requireAnswerable() throws Gone {
        queue.requirePresent();
    }

    @Override
    public synchronized void close() {
        ResultFile current = file;
        if (current != null && !isClosed) {
            current.close();
        }
        isClosed = true;
    }
}
