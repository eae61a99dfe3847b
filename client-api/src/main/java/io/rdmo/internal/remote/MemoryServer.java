package io.rdmo.internal.remote;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.FrameSink;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.protocol.ForceFailed;
import io.rdmo.internal.protocol.MemoryFrames;
import io.rdmo.internal.protocol.ReaderCall;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.Objects;
import java.util.function.Consumer;

/** The host's end of a link over which the host exposes memory. On tcp, its polling also drives the worker's RMA. */
final class MemoryServer {
    private MemoryServer() {}

    /**
     * Serves until the region is dropped, and returns true, or until this thread is interrupted, and returns false.
     *
     * @param wake runs each time that words have been published
     * @param held receives whether the target is held, at each change
     */
    static boolean serve(Link link, MemorySegment memory, HostedReaders readers, Runnable wake, Consumer<Boolean> held)
            throws IOException {
        link.setSink(new Writes(memory));
        while (!Thread.currentThread().isInterrupted()) {
            if (!memory.scope().isAlive()) {
                throw new Denied("its memory was freed while it was exposed");
            }
            link.await(Link.QUIET_TICK_NANOS);
            for (Frame frame; link.hasRoom() && (frame = link.next()) != null; ) {
                switch (frame.type()) {
                    case MemoryFrames.WRITE -> {
                        requireRange(memory, frame.channel(), frame.length());
                        MemorySegment.copy(frame.bytes(), frame.start(), memory, frame.channel(), frame.length());
                    }
                    case MemoryFrames.CONFIRM -> link.begin(MemoryFrames.DONE, 0, 0);
                    case MemoryFrames.FETCH -> fetch(frame, memory, link);
                    case MemoryFrames.READ -> read(frame, memory, link);
                    case MemoryFrames.STORE -> {
                        Faults.surface();
                        store(frame, memory);
                        link.begin(MemoryFrames.DONE, 0, 0);
                        wake.run();
                    }
                    case MemoryFrames.READER ->
                        link.send(MemoryFrames.DONE, 0, readers.answer(ReaderCall.read(frame.message())));
                    case MemoryFrames.WAKE -> wake.run();
                    case MemoryFrames.FORCE -> {
                        force(link, memory);
                        link.begin(MemoryFrames.DONE, 0, 0);
                    }
                    case MemoryFrames.HELD -> held.accept(true);
                    case MemoryFrames.RESUMED -> held.accept(false);
                    case MemoryFrames.DROPPED -> {
                        return true;
                    }
                    default -> throw frame.unexpected();
                }
            }
            // A store to a file that has been cut short must not be confirmed.
            Faults.surface();
        }
        return false;
    }

    private static void force(Link link, MemorySegment memory) throws ForceFailed {
        try {
            if (memory.isMapped()) {
                memory.force();
            }
        } catch (UncheckedIOException e) {
            String why = String.valueOf(Objects.requireNonNull(e.getCause()).getMessage());
            link.send(MemoryFrames.FAILED, 0, new Message().put(why));
            link.linger();
            throw new ForceFailed(why);
        }
    }

    private static void store(Frame frame, MemorySegment memory) throws ProtocolException {
        for (int pair = 0; pair < frame.length(); pair += MemoryFrames.PAIR_BYTES) {
            long offset = word(frame, pair, memory);
            // Publishes the payloads, which this thread's polling has placed, to readers that acquire the word.
            Atomics.releaseLong(memory, offset, frame.number(pair + Long.BYTES));
        }
    }

    private static void fetch(Frame frame, MemorySegment memory, Link link) throws ProtocolException {
        if (frame.length() > MemoryFrames.MAX_PART_BYTES) {
            throw new ProtocolException("the worker asked for " + frame.length() + " bytes of words at once");
        }
        int place = link.begin(MemoryFrames.DATA, 0, frame.length());
        for (int at = 0; at < frame.length(); at += Long.BYTES) {
            link.outgoing().set(I64, (long) place + at, Atomics.acquireLong(memory, word(frame, at, memory)));
        }
    }

    private static void read(Frame frame, MemorySegment memory, Link link) throws ProtocolException {
        long length = frame.number(0);
        requireRange(memory, frame.channel(), length > MemoryFrames.MAX_PART_BYTES ? -1 : length);
        if (length == Long.BYTES && frame.channel() % Long.BYTES == 0) {
            int place = link.begin(MemoryFrames.DATA, 0, Long.BYTES);
            link.outgoing().set(I64, place, Atomics.acquireLong(memory, frame.channel()));
        } else {
            link.send(MemoryFrames.DATA, 0, memory, frame.channel(), (int) length);
        }
    }

    private static long word(Frame frame, int at, MemorySegment memory) throws ProtocolException {
        long offset = frame.number(at);
        if (!contains(memory, offset, Long.BYTES) || offset % Long.BYTES != 0) {
            throw new ProtocolException("the worker named no word of the region: offset " + offset);
        }
        return offset;
    }

    private static void requireRange(MemorySegment memory, long offset, long length) throws ProtocolException {
        if (!contains(memory, offset, length)) {
            throw new ProtocolException("the worker named no range of the region: offset " + offset);
        }
    }

    private static boolean contains(MemorySegment memory, long offset, long length) {
        return offset >= 0 && length >= 0 && offset <= memory.byteSize() - length;
    }

    /** Receives each WRITE that has not arrived whole straight into the memory. */
    private static final class Writes implements FrameSink {
        private final MemorySegment memory;
        private long next;

        Writes(MemorySegment memory) {
            this.memory = memory;
        }

        @Override
        public boolean begin(int type, long offset, int length) {
            next = offset;
            return type == MemoryFrames.WRITE && contains(memory, offset, length);
        }

        @Override
        public void take(MemorySegment source, long offset, int length) {
            MemorySegment.copy(source, offset, memory, next, length);
            next += length;
        }

        @Override
        public MemorySegment pin(int length) {
            return memory.asSlice(next, length);
        }

        @Override
        public void unpin(int written) {
            next += written;
        }

        @Override
        public void end() {}
    }
}
