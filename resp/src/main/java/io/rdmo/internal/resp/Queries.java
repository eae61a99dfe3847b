package io.rdmo.internal.resp;

import io.rdmo.RdmoException;
import io.rdmo.Region;
import io.rdmo.Target;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The commands that enqueue nothing: reads, rings' readers, and the making and listing of regions. */
final class Queries {
    private final Store store;
    private final Access access;
    private final Words words;
    private final Reads reads;

    Queries(Store store, Access access, Words words) {
        this.store = store;
        this.access = access;
        this.words = words;
        reads = new Reads(store);
    }

    static void require(Access access, Access.Right right, String target, String action) {
        String whyNot = access.whyDenied(right, target, action);
        if (whyNot != null) {
            throw RespError.rejected("DENIED", whyNot);
        }
    }

    Task task(Session session, Command command, Verb verb) {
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
            case LAST -> (out, wait) -> last(session, command, name, out, wait);
            case READ -> reads.range(name, command.offset(2, "the offset"), length(command, 3));
            case COUNTER -> reads.counter(name, command.offset(2, "the offset"));
            case ROW ->
                reads.row(
                        name,
                        command.offset(2, "the guard's offset"),
                        words.text(command, 3),
                        command.offset(4, "the offset"),
                        length(command, 5));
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

    private boolean last(Session session, Command command, Name endpoint, Replies out, @Nullable Wait wait) {
        if (wait != null && isUnwritten(session, command, endpoint)) {
            out.integer(0);
            return true;
        }
        Producer producer = wait == null ? store.producers.tryLock(endpoint) : store.producers.lock(endpoint);
        if (producer == null) {
            return false;
        }
        try {
            producer.loss.noteLast(session, command);
            out.integer(producer.last);
            return true;
        } finally {
            producer.unlock();
        }
    }

    private boolean isUnwritten(Session session, Command last, Name endpoint) {
        if (!store.hasTarget(endpoint.target())) {
            return true;
        }
        Regions regions = store.targetWithout(endpoint);
        if (regions != null && regions.target.isCopy()) {
            regions.lossNotice(endpoint.name()).noteLast(session, last, true);
        }
        return regions != null;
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
