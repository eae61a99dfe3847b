package io.rdmo.internal.resp;

import io.rdmo.Guard;
import io.rdmo.RdmoException;
import io.rdmo.Region;
import io.rdmo.UnavailableException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The reads of a range, a word and a guarded row, from the worker's own memory or from another host's. */
final class Reads {
    /** A larger read, or its page faults, would hold up the event loop. */
    private static final int QUICK_READ_BYTES = 16 << 10;

    /** A read of a slow host ends after this much, if its client has gone or the worker stops. */
    private static final int EXPOSED_PART_BYTES = 256 << 10;

    private final Store store;

    /** A read of a target that exists. It has no wait on the event loop. */
    @FunctionalInterface
    private interface Read {
        void run(Regions regions, Replies out, @Nullable Wait wait);
    }

    Reads(Store store) {
        this.store = store;
    }

    /**
     * Tries a short read on the event loop. One that fails there is tried again, with a fresh look at its target.
     *
     * @param other a second region that the read needs, or else the first again
     */
    private Task read(Name name, String other, int length, Read read) {
        return (out, wait) -> {
            if (wait != null) {
                Regions regions = store.target(name.target());
                if (length > QUICK_READ_BYTES) {
                    Stream.of(name.name(), other)
                            .distinct()
                            .forEach(each -> awaitHost(name.target(), regions.find(each), wait));
                }
                if (!out.tryReserve(length)) {
                    throw RespError.noRoomForAnswer();
                }
                read.run(regions, out, wait);
                return true;
            }
            Regions known = store.knownTarget(name.target());
            if (known == null || length > QUICK_READ_BYTES) {
                return false;
            }
            try {
                read.run(known, out, null);
                return true;
            } catch (RdmoException e) {
                return false;
            }
        };
    }

    /** Reads a byte, so that the reads which wait for a silent host hold none of the memory that all clients share. */
    private void awaitHost(String target, Region region, Wait wait) {
        copy(target, region, 0, MemorySegment.ofArray(new byte[1]), wait);
    }

    Task range(Name name, long offset, int length) {
        return read(name, name.name(), length, (regions, out, wait) -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment bytes = arena.allocate(length);
                copy(name.target(), regions.find(name.name()), offset, bytes, wait);
                out.bulk(bytes);
            }
        });
    }

    Task counter(Name name, long offset) {
        return read(
                name,
                name.name(),
                Long.BYTES,
                (regions, out, wait) -> out.integer(load(name.target(), regions.find(name.name()), offset, wait)));
    }

    Task row(Name name, long guardOffset, String tableName, long offset, int length) {
        return read(name, tableName, length, (regions, out, wait) -> {
            Region guards = regions.find(name.name());
            Guard guard = guards.guard(guardOffset);
            Region table = regions.find(tableName);
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment row = arena.allocate(length);
                long version = wait == null || (Regions.isMapped(guards) && Regions.isMapped(table))
                        ? readMappedRow(guard, table, offset, row, wait)
                        : readExposedRow(name.target(), guards, guardOffset, table, offset, row, wait);
                out.array(2);
                out.integer(version);
                out.bulk(row);
            }
        });
    }

    private static long readMappedRow(Guard guard, Region table, long offset, MemorySegment row, @Nullable Wait wait) {
        while (true) {
            try {
                return guard.read(table, offset, row, wait == null ? Duration.ZERO : wait.slice());
            } catch (UnavailableException e) {
                if (wait == null || wait.isOver()) {
                    throw e;
                }
                wait.pause();
            }
        }
    }

    private long readExposedRow(
            String target, Region guards, long guardOffset, Region table, long offset, MemorySegment row, Wait wait) {
        do {
            long version = load(target, guards, guardOffset, wait);
            copy(target, table, offset, row, wait);
            // The guard must be loaded again only after the row.
            VarHandle.loadLoadFence();
            if ((version & 1) == 0 && load(target, guards, guardOffset, wait) == version) {
                return version;
            }
            wait.pause();
        } while (!wait.isOver());
        throw RespError.unavailable(
                "NOT_NOW", "the row was being written at each try, or its guard stays odd: send this again");
    }

    private void copy(String target, Region region, long offset, MemorySegment into, @Nullable Wait wait) {
        try {
            region.read(offset, into);
        } catch (UnavailableException unmapped) {
            copyExposed(target, region, offset, into, wait, unmapped);
        }
    }

    private long load(String target, Region region, long offset, @Nullable Wait wait) {
        try {
            return region.counter(offset);
        } catch (UnavailableException unmapped) {
            MemorySegment word = MemorySegment.ofArray(new long[1]);
            copyExposed(target, region, offset, word, wait, unmapped);
            return word.get(Window.I64, 0);
        }
    }

    /** The API has checked the range, and only then found that it cannot map the region. */
    private void copyExposed(
            String target,
            Region region,
            long offset,
            MemorySegment into,
            @Nullable Wait wait,
            UnavailableException unmapped) {
        long done = 0;
        try {
            do {
                MemorySegment part = into.asSlice(done, Math.min(EXPOSED_PART_BYTES, into.byteSize() - done));
                if (wait == null || wait.isAbandoned() || !store.exposed.read(target, region, offset + done, part)) {
                    throw unmapped;
                }
                done += part.byteSize();
            } while (done < into.byteSize());
        } catch (IOException e) {
            throw RespError.unavailable("NOT_NOW", String.valueOf(e.getMessage()));
        }
    }
}
