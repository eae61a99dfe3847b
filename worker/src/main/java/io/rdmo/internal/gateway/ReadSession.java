package io.rdmo.internal.gateway;

import io.rdmo.internal.backend.LocalTarget;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Grant;
import io.rdmo.internal.link.Idle;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.Call;
import io.rdmo.internal.protocol.ReadRequest;
import io.rdmo.internal.protocol.ReadRequest.Named;
import io.rdmo.internal.store.StoredRegion;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** Answers the {@link ReadRequest}s of one connection, and keeps its thread until the connection ends. */
final class ReadSession implements Session {
    /** How often a wait checks that its client and its region are still there. */
    private static final Duration BETWEEN_CHECKS = Duration.ofMillis(500);

    private final RemoteReaders readers;
    private final ReadPlaces places;
    private final Wire wire;
    private final Message first;
    /** Whether no answer can follow, as in the middle of a part. */
    private boolean isBroken;

    /** The connection must hold a place, which the session frees. */
    ReadSession(RemoteReaders readers, ReadPlaces places, Wire wire, Message first) {
        this.readers = readers;
        this.places = places;
        this.wire = wire;
        this.first = first;
    }

    @Override
    public @Nullable Idle serve(AdmittedClient client) throws IOException {
        for (boolean staysOpen = reply(first); staysOpen; ) {
            staysOpen = reply(receive());
        }
        return null;
    }

    @Override
    public void close() {
        places.free(wire);
    }

    private Message receive() throws IOException {
        return wire.receive(Call.MAX_QUESTION_BYTES, new Deadline(System.nanoTime(), ReadRequest.IDLE_NANOS));
    }

    private void send(Message answer) throws IOException {
        wire.send(answer, Deadline.after(readers.lease));
    }

    /** Returns whether another request may follow. */
    private boolean reply(Message question) throws IOException {
        RingSession ring;
        try {
            String name = question.text();
            long identity = question.number();
            ReadRequest request = ReadRequest.read(question);
            requireGrant(name, request);
            LocalTarget target = new LocalTarget(TargetLookup.find(readers.directory, name, identity));
            if (!(request instanceof ReadRequest.Ring wanted)) {
                send(Answer.done().put(false).put(valueOf(target, request)));
                return true;
            }
            ring = new RingSession(readers, wire, target, wanted);
        } catch (ExposedRegions.Absent | RingSession.RedoIsOwed e) {
            // After a restart of the worker, a region's host may still be reconnecting, or a redo be under way.
            send(Answer.notYet(e));
            return false;
        } catch (IOException | UncheckedIOException | IllegalArgumentException | IllegalStateException e) {
            // A worker that is stopping says nothing, so that the client asks the next worker.
            if (!isBroken && !Thread.currentThread().isInterrupted()) {
                send(Answer.failed(e));
            }
            return false;
        }
        ring.run();
        return false;
    }

    /** A named reader releases records only for itself, but the reader with no name takes them from everyone. */
    private void requireGrant(String target, ReadRequest request) throws IOException {
        Grant grant = wire.connection().grant();
        grant.require(Grant.Right.READ, target, "read");
        if (request instanceof ReadRequest.Ring ring
                && ring.consumes()
                && ring.reader().isEmpty()) {
            grant.require(Grant.Right.WRITE, target, "consume a ring other than as a named reader");
        }
    }

    private long valueOf(LocalTarget target, ReadRequest request) throws IOException {
        return switch (request) {
            case ReadRequest.Range range -> range(target, range);
            case ReadRequest.Row row -> row(target, row);
            case ReadRequest.Word word -> {
                try (RegionSource words = openWord(target, word.region(), word.offset())) {
                    Deadline deadline = deadline(word.timeoutNanos());
                    yield await(target, word.region(), words, word.offset(), now -> now != word.seen(), deadline);
                }
            }
            case ReadRequest.Ring _ -> throw new IllegalStateException("a ring has a session of its own");
        };
    }

    private static Deadline deadline(long timeoutNanos) {
        return new Deadline(System.nanoTime(), Math.clamp(timeoutNanos, 0, ReadRequest.LONGEST_WAIT_NANOS));
    }

    private RegionSource open(LocalTarget target, Named name, long offset, long length) throws IOException {
        StoredRegion region = target.live(name.name(), name.generation());
        return RegionSource.open(target, region, offset, length, readers.exposedRegions, readers.lease);
    }

    private RegionSource openWord(LocalTarget target, Named name, long offset) throws IOException {
        if (offset % Long.BYTES != 0) {
            throw new IllegalArgumentException("offset " + offset + " of " + name.name() + " is not a multiple of 8");
        }
        return open(target, name, offset, Long.BYTES);
    }

    private long range(LocalTarget target, ReadRequest.Range range) throws IOException {
        try (RegionSource source = open(target, range.region(), range.offset(), range.length());
                Arena arena = Arena.ofConfined()) {
            sendRange(source, range.offset(), range.length(), buffer(arena, range.length()));
        }
        return 0;
    }

    private static MemorySegment buffer(Arena arena, long length) {
        return arena.allocate(Math.min(length, ReadRequest.PART_BYTES));
    }

    private void sendRange(RegionSource source, long offset, long length, MemorySegment buffer) throws IOException {
        for (long done = 0; done < length; done += buffer.byteSize()) {
            MemorySegment part = buffer.asSlice(0, Math.min(buffer.byteSize(), length - done));
            source.read(offset + done, part);
            sendPart(done, part);
        }
    }

    private void sendPart(long offsetInRange, MemorySegment part) throws IOException {
        isBroken = true;
        send(Answer.done().put(true).put(offsetInRange).put(part.byteSize()));
        wire.write(part.asByteBuffer(), Deadline.after(readers.lease));
        isBroken = false;
    }

    /** A row of one part is checked before it is sent. A longer row is sent again if it turns out to be torn. */
    private long row(LocalTarget target, ReadRequest.Row row) throws IOException {
        Deadline deadline = deadline(row.timeoutNanos());
        try (RegionSource words = openWord(target, row.words(), row.guard());
                RegionSource table = open(target, row.table(), row.offset(), row.length());
                Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = buffer(arena, row.length());
            boolean isOnePart = row.length() > 0 && row.length() == buffer.byteSize();
            do {
                long version = await(target, row.words(), words, row.guard(), now -> (now & 1) == 0, deadline);
                if ((version & 1) != 0) {
                    continue;
                } else if (isOnePart) {
                    table.read(row.offset(), buffer);
                } else {
                    sendRange(table, row.offset(), row.length(), buffer);
                }
                if (words.load(row.guard()) == version) {
                    if (isOnePart) {
                        sendPart(0, buffer);
                    }
                    return version;
                }
            } while (!deadline.hasPassed());
            return ReadRequest.Row.TORN;
        }
    }

    private long await(
            LocalTarget target, Named region, RegionSource words, long offset, LongPredicate test, Deadline deadline)
            throws IOException {
        while (true) {
            long value = words.await(offset, test, deadline.within(BETWEEN_CHECKS));
            if (test.test(value) || deadline.hasPassed()) {
                return value;
            } else if (Thread.currentThread().isInterrupted() || wire.look() != Wire.Silence.OPEN) {
                isBroken = true;
                throw new EOFException("the wait has been given up");
            }
            target.live(region.name(), region.generation());
        }
    }
}
