package io.rdmo.internal.gateway;

import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.internal.fabric.Access;
import io.rdmo.internal.fabric.Adapter;
import io.rdmo.internal.fabric.Registration;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.PagedBuffer;
import io.rdmo.internal.remote.BatchFrames;
import io.rdmo.internal.request.Limits;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.time.Duration;

/** Assembles the batches whose payloads are still in the writer's memory. Only the link's thread uses it. */
final class Loans {
    /** Far more than the headers and the flush that surround a lent payload. */
    private static final int MAX_REST_BYTES = 4096;

    final PagedBuffer batch;
    private final Link link;
    private final Duration patience;

    Loans(Link link, Duration patience) {
        this.link = link;
        this.patience = patience;
        batch = link.landing();
    }

    /** Assembles the batch at the start of {@link #batch}, and returns its length. The frame becomes unreadable. */
    int collect(Frame frame) throws IOException {
        long address = frame.number(0);
        long key = frame.number(8);
        long lent = frame.number(16);
        long place = frame.number(24);
        int rest = frame.length() - BatchFrames.LOAN_HEADER_BYTES;
        if (rest > MAX_REST_BYTES || lent < 1 || lent > Limits.BATCH_BYTES - rest || place < 0 || place > rest) {
            throw new ProtocolException("a loan of " + lent + " bytes at " + place + " does not fit its batch");
        }
        MemorySegment around = MemorySegment.ofArray(frame.bytes()
                .asSlice((long) frame.start() + BatchFrames.LOAN_HEADER_BYTES, rest)
                .toArray(I8));
        while (!link.reserveLanding(rest + (int) lent)) {
            if (Thread.currentThread().isInterrupted()) {
                throw new InterruptedIOException("the worker is stopping");
            }
            link.await(Link.TICK_NANOS);
        }
        MemorySegment.copy(around, 0, batch.segment(), 0, place);
        MemorySegment.copy(around, place, batch.segment(), place + lent, rest - place);
        read(address, key, batch.segment().asSlice(place, lent));
        return rest + (int) lent;
    }

    /** After a failure, the registration and its pending reads stay until the link is closed. */
    private void read(long address, long key, MemorySegment into) throws IOException {
        Adapter adapter = link.adapter();
        Registration destination = adapter.register(into, Access.LOCAL);
        Deadline deadline = Deadline.after(patience);
        for (long done = 0; done < into.byteSize() || link.isTransferring(); ) {
            long part = Math.min(into.byteSize() - done, adapter.limits().transferBytes());
            if (part > 0
                    && link.started(
                            adapter.read(link.peer(), destination, done, address + done, key, part, Link.TRANSFER))) {
                done += part;
            } else if (deadline.hasPassed() || Thread.currentThread().isInterrupted()) {
                throw new IOException("a large payload did not come in time");
            } else {
                link.await(Link.TICK_NANOS);
            }
        }
        destination.close();
    }
}
