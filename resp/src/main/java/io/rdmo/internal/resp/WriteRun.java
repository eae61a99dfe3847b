package io.rdmo.internal.resp;

import io.rdmo.RdmoException;
import io.rdmo.Result;
import io.rdmo.Status;
import io.rdmo.UnavailableException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The consecutive writes of one connection to one endpoint, or a transaction. They are enqueued as few batches, and
 * share one flush, which the last batch carries. All are answered together, once any results and the flush have come.
 */
final class WriteRun implements Task {
    private final Store store;
    private final Session session;
    private final List<Write> writes;
    private final boolean isAtomic;
    private final Name endpoint;
    private final boolean flushes;
    private final boolean asksResults;

    /** How many of the writes have a number or an error for good. */
    private int settled;

    private @Nullable Flush flush;
    private @Nullable RespError flushFailure;

    private record Flush(Producer producer, long sequence, long through) {}

    WriteRun(Store store, Session session, List<Write> writes, boolean isAtomic) {
        this.store = store;
        this.session = session;
        this.writes = writes;
        this.isAtomic = isAtomic;
        endpoint = writes.getFirst().endpoint;
        boolean anyFlushes = false;
        boolean anyAsks = false;
        for (Write write : writes) {
            anyFlushes |= write.flushes;
            anyAsks |= write.asksResult;
        }
        flushes = anyFlushes;
        asksResults = anyAsks;
    }

    @Override
    public boolean run(Replies out, @Nullable Wait wait) {
        if (wait != null && settled == 0 && writes.stream().allMatch(Write::isFlush) && flushUnwritten()) {
            answerAll(out);
            return true;
        }
        while (settled < writes.size()) {
            if (!enqueueNext(wait)) {
                if (wait == null) {
                    return false;
                }
                wait.pause();
            }
        }
        RespError whole = isAtomic && writes.stream().allMatch(write -> write.number == 0) && flush == null
                ? writes.getFirst().error
                : null;
        if (whole != null) {
            out.error(whole);
            return true;
        } else if (flushes || asksResults) {
            if (wait == null) {
                return false;
            }
            awaitResults(wait);
            awaitFlush(wait);
        }
        answerAll(out);
        return true;
    }

    private void answerAll(Replies out) {
        if (isAtomic) {
            out.array(writes.size());
        }
        for (Write write : writes) {
            answer(write, out);
        }
    }

    /** Settles flushes without creating their endpoint, and returns true, if it does not exist. */
    private boolean flushUnwritten() {
        try {
            Regions regions = store.targetWithout(endpoint);
            if (regions != null && regions.target.isCopy()) {
                LossNotice notice = regions.lossNotice(endpoint.name());
                notice.noteRequest(session, writes.getFirst());
                writes.forEach(write -> write.error = notice.isHeeded() ? null : notice.report(0));
            }
            return regions != null && settle(writes);
        } catch (RespError | RdmoException | IllegalArgumentException metAgainOnOpening) {
            return false;
        }
    }

    /** Returns false if the next batch must wait for its endpoint, or for room in the backlog. */
    private boolean enqueueNext(@Nullable Wait wait) {
        List<Write> batch = writes.subList(settled, endOfBatch());
        boolean carriesFlush = flushes && settled + batch.size() == writes.size();
        // An attempt that found no room has left numbers, which another connection may have taken since.
        for (Write write : batch) {
            write.number = 0;
            write.error = null;
        }
        Producer producer;
        try {
            producer = wait == null ? store.producers.tryLock(endpoint) : store.producers.lock(endpoint);
        } catch (RuntimeException | InternalError e) {
            fail(writes.subList(settled, writes.size()), 0, RespError.of(e));
            return settle(writes.subList(settled, writes.size()));
        }
        if (producer == null) {
            return false;
        }
        boolean mayBeFull = true;
        try {
            // Asked first, since the worker may empty the backlog just after the batch has found no room.
            mayBeFull = wait == null || hasBacklog(producer);
            long started = new NumberedBatch(producer, batch, isAtomic, session).enqueue(carriesFlush);
            flush = started == 0 ? null : new Flush(producer, started, producer.last);
        } catch (UnavailableException e) {
            if (mayBeFull && (wait == null || !wait.isOver())) {
                return false;
            }
            fail(
                    batch,
                    producer.last,
                    mayBeFull
                            ? RespError.unavailable(
                                    "BACKLOG_FULL", "no room came in time; at the last try, " + e.getMessage())
                            : RespError.of(e));
        } catch (RuntimeException | InternalError e) {
            fail(batch, producer.last, producer.failure(e));
        } finally {
            producer.unlock();
        }
        return settle(batch);
    }

    private static boolean hasBacklog(Producer producer) {
        try {
            return producer.endpoint.backlog() > 0;
        } catch (UnavailableException unreadable) {
            return false;
        }
    }

    /** A fence stays in its batch even if its write is rejected, so a fenced write has a batch of its own. */
    private int endOfBatch() {
        if (isAtomic) {
            return writes.size();
        }
        int end = settled + 1;
        while (end < writes.size() && !writes.get(settled).isFenced && !writes.get(end).isFenced) {
            end++;
        }
        return end;
    }

    /** Fails the writes of a batch that was not enqueued, but for resends of the numbers up to {@code last}. */
    private void fail(List<Write> batch, long last, RespError error) {
        flushFailure = error;
        for (Write write : batch) {
            if (write.number == 0 || write.number > last) {
                write.number = 0;
                write.error = error;
            }
        }
    }

    private boolean settle(List<Write> batch) {
        for (Write write : batch) {
            if (write.error != null) {
                session.noteFailure();
            }
        }
        settled += batch.size();
        return true;
    }

    private void awaitResults(Wait wait) {
        for (Write write : writes) {
            if (write.asksResult && write.error == null) {
                try {
                    write.outcome = awaitResult(write.number, wait);
                } catch (RuntimeException | InternalError e) {
                    write.error = enqueuedBut(write, "its result", RespError.of(e));
                }
            }
        }
    }

    private Window.Outcome awaitResult(long number, Wait wait) {
        while (true) {
            Result awaited;
            Producer producer = store.producers.lock(endpoint);
            try {
                Window.Outcome outcome = producer.window.outcome(number);
                awaited = producer.expected(number);
                if (awaited != null && awaited.isDone()) {
                    outcome = producer.collect(number, awaited);
                }
                if (outcome != null) {
                    if (outcome.refusal() != null) {
                        producer.refusals.forget(number);
                        producer.noteReport();
                    }
                    return outcome;
                } else if (awaited == null) {
                    throw new RespError("UNKNOWN RESULT_LOST number=" + number
                            + " is enqueued, and its result is no longer kept: rdmo inspect shows it");
                }
            } catch (RuntimeException | InternalError e) {
                throw producer.failure(e);
            } finally {
                producer.unlock();
            }
            awaitDone(producer, number, awaited, wait);
        }
    }

    /** Waits without the lock, so that the endpoint's other connections go on. */
    private static void awaitDone(Producer producer, long number, Result result, Wait wait) {
        try {
            wait.repeat(result::peek);
        } catch (RuntimeException e) {
            producer.lock();
            try {
                producer.abandon(number, result);
                throw producer.failure(e);
            } finally {
                producer.unlock();
            }
        }
    }

    private void awaitFlush(Wait wait) {
        RespError failure = flushFailure;
        Flush started = flush;
        if (started != null) {
            try {
                wait.repeat(slice -> started.producer.endpoint.awaitRun(started.sequence, slice));
                report(started);
                return;
            } catch (RuntimeException | InternalError e) {
                failure = started.producer.failure(e);
            }
        }
        for (Write write : writes) {
            if (write.flushes && write.error == null) {
                RespError cause = Objects.requireNonNull(failure);
                write.error = write.isFlush() ? cause : enqueuedBut(write, "its flush", cause);
            }
        }
    }

    private void report(Flush done) {
        Producer producer = done.producer;
        try {
            if (!producer.lock() || producer.isStale()) {
                throw new RespError("UNKNOWN FAILED the endpoint was closed before the flush was answered");
            }
            producer.logRefusals(done.sequence, done.through);
            for (Write write : writes) {
                if (write.flushes && write.error == null) {
                    write.error = findFault(producer, write, done.through);
                    if (write.error != null) {
                        producer.noteReport();
                    }
                }
            }
        } finally {
            producer.unlock();
        }
    }

    /** A loss comes first. The refusals are then still unsent, so the flush after it reports them. */
    private @Nullable RespError findFault(Producer producer, Write write, long through) {
        RespError loss = producer.loss.report(session, write);
        if (loss != null) {
            return loss;
        }
        return write.isFlush()
                ? producer.refusals.report(write.wanted, through)
                : producer.refusals.report(RefusalLog.UNSEEN, write.number);
    }

    /** The write is enqueued whatever went wrong afterwards, so its answer must not start with a word that denies it. */
    private static RespError enqueuedBut(Write write, String missing, RespError cause) {
        String[] parts = cause.text().split(" ", 3);
        return parts[1].equals("RESULT_LOST")
                ? cause
                : new RespError("PENDING " + parts[1] + " number=" + write.number
                        + " is enqueued: resend it under that number to wait for " + missing + ": " + parts[2]);
    }

    private static void answer(Write write, Replies out) {
        if (write.error != null) {
            out.error(write.error);
        } else if (write.isFlush()) {
            out.ok();
        } else if (write.outcome != null) {
            Status refusal = write.outcome.refusal();
            out.array(3);
            out.integer(write.number);
            out.bulk(refusal == null ? "OK" : refusal.name());
            out.integer(write.outcome.value());
        } else {
            out.integer(write.number);
        }
    }
}
