package io.rdmo.internal.resp;

import io.rdmo.Guard;
import io.rdmo.RdmoException;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The commands that enqueue nothing: reads, rings' readers, and the making and listing of regions. */
final class Queries {
    /** A larger read, or its page faults, would hold up the event loop. */
    private static final int QUICK_READ_BYTES = 16 << 10;

    private final Store store;
    private final Access access;
    private final Words words;

    /** A read of a target that exists. Returns false if it must wait. */
    @FunctionalInterface
    private interface Read {
        boolean run(Regions regions, Replies out, @Nullable Wait wait);
    }

    Queries(Store store, Access access, Words words) {
        this.store = store;
        this.access = access;
        this.words = words;
    }

    static void require(Access access, Access.Right right, String target, String action) {
        String whyNot = access.whyDenied(right, target, action);
        if (whyNot != null) {
            throw RespError.rejected("DENIED", whyNot);
        }
    }

    Task task(Command command, Verb verb) {
        if (verb == Verb.REGIONS) {
            String target = words.text(command, 1);
            require(access, Access.Right.READ, target, "look");
            return Task.blocking((out, _) -> list(store.target(target).target.regions(), out));
        }
        Name name = words.name(command, 1);
        switch (verb) {
            case CREATE -> require(access, Access.Right.WRITE, name.target(), "create a region");
            case READER -> require(access, Access.Right.WRITE, name.target(), "create a reader");
            case LAST -> require(access, Access.Right.WRITE, name.target(), "open an endpoint");
            case Verb close
            when close == Verb.CLOSE && command.size() == 2 ->
                require(access, Access.Right.WRITE, name.target(), "close an endpoint");
            default -> require(access, Access.Right.READ, name.target(), "read");
        }
        return switch (verb) {
            case LAST -> (out, wait) -> last(name, out, wait);
            case READ -> range(name, command.offset(2, "the offset"), length(command, 3));
            case COUNTER -> counter(name, command.offset(2, "the offset"));
            case ROW -> row(name, command, length(command, 5));
            case CREATE -> create(name, command.number(2, "the size", 1, Long.MAX_VALUE), has(command, verb, "--ring"));
            case READER -> createReader(name, words.text(command, 2), has(command, verb, "--at-tail"));
            case NEXT -> next(reader(name, command), command);
            case RELEASE -> release(reader(name, command), command.number(3, "the position", 0, Long.MAX_VALUE));
            default -> close(name, command.size() == 2 ? null : reader(name, command));
        };
    }

    private boolean has(Command command, Verb verb, String option) {
        if (command.size() > 3 && !words.text(command, 3).equalsIgnoreCase(option)) {
            throw verb.misused(RespError.quote(words.text(command, 3)) + " is not its option");
        }
        return command.size() > 3;
    }

    private static int length(Command command, int index) {
        long length = command.number(index, "the length", 0, Long.MAX_VALUE);
        if (length > Limits.READ_BYTES) {
            throw RespError.rejected("TOO_LARGE", "a read has at most 8 MiB, not " + length + " bytes: split it");
        }
        return (int) length;
    }

    private ReaderCursor.Key reader(Name ring, Command command) {
        return new ReaderCursor.Key(ring, words.text(command, 2));
    }

    private boolean last(Name endpoint, Replies out, @Nullable Wait wait) {
        if (wait != null && !store.hasTarget(endpoint.target())) {
            out.integer(0);
            return true;
        }
        Producer producer = wait == null ? store.producers.tryLock(endpoint) : store.producers.lock(endpoint);
        if (producer != null) {
            long last = producer.last;
            producer.unlock();
            out.integer(last);
        }
        return producer != null;
    }

    /** Tries a short read on the event loop. One that fails there is tried again, with a fresh look at its target. */
    private Task read(Name name, int length, Read read) {
        return (out, wait) -> {
            if (wait != null) {
                if (!out.tryReserve(length)) {
                    throw RespError.noRoomForAnswer();
                }
                return read.run(store.target(name.target()), out, wait);
            }
            Regions known = store.knownTarget(name.target());
            try {
                return known != null && length <= QUICK_READ_BYTES && read.run(known, out, null);
            } catch (RdmoException e) {
                return false;
            }
        };
    }

    private Task range(Name name, long offset, int length) {
        return read(name, length, (regions, out, _) -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment bytes = arena.allocate(length);
                regions.find(name.name()).read(offset, bytes);
                out.bulk(bytes);
            }
            return true;
        });
    }

    private Task counter(Name name, long offset) {
        return read(name, Long.BYTES, (regions, out, _) -> {
            out.integer(regions.find(name.name()).counter(offset));
            return true;
        });
    }

    private Task row(Name name, Command command, int length) {
        long guardOffset = command.offset(2, "the guard's offset");
        String table = words.text(command, 3);
        long offset = command.offset(4, "the offset");
        return read(name, length, (regions, out, wait) -> {
            Region guards = regions.find(name.name());
            Guard guard = guards.guard(guardOffset);
            // A region on another host fails here at once, and is not taken for a row that is being written.
            var _ = guards.counter(guardOffset);
            regions.find(table).read(0, new byte[0]);
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment row = arena.allocate(length);
                while (true) {
                    try {
                        long version = guard.read(
                                regions.find(table), offset, row, wait == null ? Duration.ZERO : wait.slice());
                        out.array(2);
                        out.integer(version);
                        out.bulk(row);
                        return true;
                    } catch (UnavailableException e) {
                        if (wait == null || wait.isOver()) {
                            throw e;
                        }
                        wait.pause();
                    }
                }
            }
        });
    }

    private Task create(Name name, long size, boolean isRing) {
        return Task.blocking((out, _) -> {
            Target target = store.createTarget(name.target()).target;
            var _ = isRing ? target.createRing(name.name(), size) : target.create(name.name(), size);
            out.ok();
        });
    }

    private static void list(List<Region> regions, Replies out) {
        List<Long> sizes = regions.stream().map(Region::size).toList();
        out.array(regions.size());
        for (int index = 0; index < regions.size(); index++) {
            Region region = regions.get(index);
            out.array(5);
            out.bulk(region.name());
            out.integer(sizes.get(index));
            out.bulk(region.isRing() ? "ring" : "plain");
            out.integer(region.generation());
            region.path().map(Path::toString).ifPresentOrElse(out::bulk, out::nil);
        }
    }

    private Task createReader(Name name, String reader, boolean atTail) {
        return Task.blocking((out, _) -> {
            Region ring = store.target(name.target()).find(name.name());
            out.integer((atTail ? ring.createReaderAtTail(reader) : ring.createReader(reader)) ? 1 : 0);
        });
    }

    private Task next(ReaderCursor.Key key, Command command) {
        long after = command.is(3, '-') ? 0 : command.number(3, "the position", 0, Long.MAX_VALUE);
        int count = (int) command.number(4, "the count", 1, Limits.NEXT_RECORDS);
        Duration timeout = Duration.ofMillis(command.number(5, "the timeout", 0, Limits.NEXT_MILLIS));
        return Task.blocking((out, usual) -> {
            Wait wait = usual.lasting(timeout);
            Replies records = out.newElements();
            try {
                int found;
                do {
                    // The grant may change during a long wait.
                    require(access, Access.Right.READ, key.ring().target(), "read");
                    found = withReader(key, cursor -> cursor.read(after, count, wait.slice(), records));
                } while (found == 0 && !wait.isOver());
                out.array(found, records);
            } finally {
                records.discard();
            }
        });
    }

    private Task release(ReaderCursor.Key key, long position) {
        return Task.blocking((out, _) -> {
            withReader(key, cursor -> cursor.release(position));
            out.ok();
        });
    }

    private <T> T withReader(ReaderCursor.Key key, Function<ReaderCursor, T> work) {
        ReaderCursor cursor = store.readers.lock(key);
        try {
            return work.apply(cursor);
        } catch (RdmoException | InternalError e) {
            cursor.fail();
            throw e;
        } finally {
            cursor.unlock();
        }
    }

    private Task close(Name name, ReaderCursor.@Nullable Key reader) {
        return Task.blocking((out, _) -> {
            if (reader == null) {
                store.producers.close(name);
            } else {
                store.readers.close(reader);
            }
            out.ok();
        });
    }
}
