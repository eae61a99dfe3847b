package io.rdmo.internal.exposed;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.protocol.ForceFailed;
import io.rdmo.internal.protocol.MemoryFrames;
import io.rdmo.internal.protocol.ReaderCall;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/** Writes and reads of one remote region, over one link. Only the link's owner uses it. */
abstract sealed class MemoryAccess permits RmaAccess, FramedAccess {
    final Link link;

    private volatile long operations;

    /** How many frames the host has yet to answer with DONE. */
    private int unanswered;

    /** The body of the DONE that has answered the current {@link #call}. */
    private @Nullable Message answer;

    MemoryAccess(Link link) {
        this.link = link;
    }

    /** Starts a write, which must not overlap any other write since the last {@link #finish}. */
    abstract void write(long offset, MemorySegment source, long sourceOffset, long length) throws IOException;

    /** Returns once the sources of all writes have been read. */
    abstract void releaseSources() throws IOException;

    /** Stores the words, each at once and after every finished write. The host's own thread does that by default. */
    void publish(Transfers.Pairs words) throws IOException {
        for (int next = 0; next < words.size; ) {
            int count = Math.min(words.size - next, MemoryFrames.MAX_PART_BYTES / MemoryFrames.PAIR_BYTES);
            long place = ask(MemoryFrames.STORE, count * MemoryFrames.PAIR_BYTES);
            for (int end = next + count; next < end; next++, place += MemoryFrames.PAIR_BYTES) {
                link.outgoing().set(I64, place, words.first[next]);
                link.outgoing().set(I64, place + Long.BYTES, words.second[next]);
            }
            countOperation();
        }
    }

    /** Begins a frame that the host answers with DONE, and returns the offset of its body. */
    int ask(int type, int length) {
        unanswered++;
        return link.begin(type, 0, length);
    }

    /** Returns the host's answer. The call writes nothing that a reader waits for, so it is no operation. */
    final Message call(ReaderCall call) throws IOException {
        answer = null;
        unanswered++;
        link.send(MemoryFrames.READER, 0, call.toMessage());
        finish();
        if (answer == null) {
            throw new ProtocolException("the host gave no answer for a reader of its ring");
        }
        return answer;
    }

    /** Reads the words at the first {@code count} offsets, with the reads in flight together. */
    abstract void readWords(long[] offsets, long[] values, int count) throws IOException;

    abstract void read(long offset, MemorySegment destination) throws IOException;

    /** Returns once every operation is delivered. */
    void finish() throws IOException {
        while (unanswered > 0) {
            await(Link.QUIET_TICK_NANOS);
        }
    }

    /** Waits for the link. Throws on an interrupt, so that a silent host cannot delay a stopping worker for a lease. */
    final void await(long nanos) throws IOException {
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("the worker is stopping");
        }
        link.await(nanos);
        for (Frame frame = link.next(); frame != null; frame = link.next()) {
            hear(frame);
        }
    }

    void hear(Frame frame) throws IOException {
        if (frame.type() == MemoryFrames.FAILED) {
            throw new ForceFailed(frame.message().text());
        } else if (frame.type() != MemoryFrames.DONE || unanswered-- == 0) {
            throw frame.unexpected();
        } else if (frame.length() > 0) {
            answer = frame.message();
        }
    }

    /** Any thread may call it. */
    long operations() {
        return operations;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One thread writes it at a time.
    final void countOperation() {
        operations++;
    }
}
