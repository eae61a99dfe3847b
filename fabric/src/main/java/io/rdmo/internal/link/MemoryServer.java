package io.rdmo.internal.link;

import io.rdmo.internal.memory.Atomics;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.Objects;
import java.util.function.Consumer;

/** The host's end of a link over which the host exposes memory. On tcp, its polling also drives the worker's RMA. */
public final class MemoryServer {
    private MemoryServer() {}

    /**
     * Serves until the region is dropped, and returns true, or until this thread is interrupted, and returns false.
     *
     * @param wake runs each time that words have been published
     * @param held receives whether the target is held, at each change
     */
    public static boolean serve(Link link, MemorySegment memory, Runnable wake, Consumer<Boolean> held)
            throws IOException {
        while (!Thread.currentThread().isInterrupted()) {
            if (!memory.scope().isAlive()) {
                throw new Denied("its memory was freed while it was exposed");
            }
            link.await(Link.QUIET_TICK_NANOS);
            for (Frame frame = link.next(); frame != null; frame = link.next()) {
                switch (frame.type()) {
                    case MemoryFrames.STORE -> {
                        store(frame, memory);
                        link.begin(MemoryFrames.DONE, 0, 0);
                        wake.run();
                    }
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
            long offset = frame.number(pair);
            if (offset < 0 || offset > memory.byteSize() - Long.BYTES || offset % Long.BYTES != 0) {
                throw new ProtocolException("the worker named no word of the region: offset " + offset);
            }
            // Publishes the payloads, which this thread's polling has placed, to readers that acquire the word.
            Atomics.releaseLong(memory, offset, frame.number(pair + Long.BYTES));
        }
    }
}
