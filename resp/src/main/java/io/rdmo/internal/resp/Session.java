package io.rdmo.internal.resp;

import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One connection's commands: checks each against the client's rights, and makes the task that answers it. */
final class Session {
    /** A run is copied on the event loop, where other clients wait for it. One write may be larger. */
    private static final int RUN_BYTES = 256 << 10;

    final Words words = new Words();
    final long id;

    private final Store store;
    private final Access access;
    private final Greetings greetings;
    private final Queries queries;
    private @Nullable Transaction transaction;
    private long spentBytes;
    private boolean hasFailed;
    private long failedAt;
    private boolean hasEnded;

    private static final class Transaction {
        final List<Write> writes = new ArrayList<>();
        long bytes;
        long cost;
        boolean isAborted;
    }

    /** @param admit counts the connection among the admitted, or returns false if there is no room */
    Session(Store store, Access access, long id, BooleanSupplier admit) {
        this.id = id;
        this.store = store;
        this.access = access;
        greetings = new Greetings(access, words, id, store.limits, admit, () -> hasEnded = true);
        queries = new Queries(store, access, words);
    }

    /**
     * Takes one command from the queue, or a run of writes.
     *
     * @param isFull whether the client has left too many answers unread
     */
    Task next(Deque<Command> queue, boolean isFull) {
        Command command = queue.remove();
        spentBytes += command.cost;
        try {
            Verb verb = check(command);
            if (isFull && !verb.isOfTransaction()) {
                throw RespError.unavailable(
                        "PIPELINE_FULL", "too many answers are unread: read them, and send this again");
            } else if (verb.isOfTransaction()) {
                return steer(verb);
            } else if (transaction != null && verb != Verb.QUIT) {
                return addTo(transaction, command, verb);
            } else if (verb.isRequest()) {
                return run(parse(command, verb), queue);
            }
            return verb.isQuery()
                    ? queries.task(this, command, verb)
                    : Task.now(out -> greetings.answer(command, verb, out));
        } catch (RespError e) {
            if (transaction != null) {
                transaction.isAborted = true;
            }
            noteFailure();
            return Task.now(out -> out.error(e));
        }
    }

    /** Runs the task, and answers its failure. Returns false if it must wait and may not. */
    boolean run(Task task, Replies out, @Nullable Wait wait) {
        try {
            return task.run(out, wait);
        } catch (RuntimeException | InternalError e) {
            out.error(RespError.of(e));
            // A run owes an answer for each write, so after one error the client would mismatch all later answers.
            hasEnded |= task instanceof WriteRun;
            return true;
        }
    }

    private Verb check(Command command) {
        if (command.error != null) {
            hasEnded = command.isFatal;
            throw command.error;
        }
        Verb verb = words.verb(command);
        String whyNot = access.whyNotAdmitted();
        if (whyNot != null && verb != Verb.AUTH && verb != Verb.HELLO && verb != Verb.QUIT) {
            throw new RespError("NOAUTH " + whyNot);
        } else if (verb == null) {
            throw new RespError("ERR unknown command " + RespError.quote(words.text(command, 0))
                    + ": this is rdmo and not Redis, and RDMO.HELP lists its commands");
        } else if (whyNot == null) {
            greetings.requirePlace();
        }
        verb.requireOperands(command);
        return verb;
    }

    private Write parse(Command command, Verb verb) {
        Write write = new Write(command, verb, words);
        Queries.require(access, Access.Right.WRITE, write.endpoint.target(), "write");
        return write;
    }

    /** Adds the writes that follow to the same endpoint. A wrong one ends the run, and is answered in its turn. */
    private Task run(Write first, Deque<Command> queue) {
        List<Write> writes = new ArrayList<>(Math.min(queue.size() + 1, Limits.BATCH_WRITES));
        long bytes = first.bytes();
        writes.add(first);
        while (!writes.getLast().isFlush() && writes.size() < Limits.BATCH_WRITES && !queue.isEmpty()) {
            Write write = tryParse(queue.element());
            if (write == null || !write.endpoint.equals(first.endpoint) || bytes + write.bytes() > RUN_BYTES) {
                break;
            }
            bytes += write.bytes();
            spentBytes += queue.remove().cost;
            writes.add(write);
        }
        return new WriteRun(store, this, writes, false);
    }

    private @Nullable Write tryParse(Command command) {
        Verb verb = command.error != null ? null : words.verb(command);
        if (verb == null || !verb.isRequest()) {
            return null;
        }
        try {
            verb.requireOperands(command);
            return new Write(command, verb, words);
        } catch (RespError wrong) {
            return null;
        }
    }

    private Task addTo(Transaction open, Command command, Verb verb) {
        if (!verb.isRequest()) {
            throw RespError.syntax("a transaction holds only writes and RDMO.FLUSH: send other commands outside MULTI");
        }
        Write write = parse(command, verb);
        if (!open.writes.isEmpty() && !write.endpoint.equals(open.writes.getFirst().endpoint)) {
            throw RespError.syntax("a transaction writes to one endpoint, and this one's is "
                    + RespError.quote(open.writes.getFirst().endpoint.toString()));
        } else if (open.writes.size() == Limits.BATCH_WRITES || open.bytes + write.bytes() > Limits.COMMAND_BYTES) {
            throw RespError.rejected("TOO_LARGE", "a transaction has at most 4,096 writes and 12 MiB: split it");
        }
        open.writes.add(write);
        open.bytes += write.bytes();
        open.cost += command.cost;
        spentBytes -= command.cost;
        return Task.now(out -> out.status("QUEUED"));
    }

    private Task steer(Verb verb) {
        Transaction open = transaction;
        if (verb == Verb.MULTI && open == null) {
            transaction = new Transaction();
            return Task.now(Replies::ok);
        } else if (verb == Verb.MULTI || open == null) {
            throw RespError.syntax(open == null ? verb + " without MULTI" : "MULTI cannot be nested");
        }
        transaction = null;
        spentBytes += open.cost;
        if (verb == Verb.DISCARD) {
            return Task.now(Replies::ok);
        } else if (open.isAborted) {
            throw new RespError("EXECABORT Transaction discarded because of previous errors.");
        }
        if (open.writes.isEmpty()) {
            return Task.now(out -> out.array(0));
        }
        // The grant may have changed while the transaction was open.
        Queries.require(
                access, Access.Right.WRITE, open.writes.getFirst().endpoint.target(), "write");
        return new WriteRun(store, this, open.writes, true);
    }

    /** A command was not carried out. A numbered write behind it skips a number, but one with a star would go on. */
    void noteFailure() {
        hasFailed = true;
        failedAt = System.nanoTime();
    }

    boolean precedesFailure(Command command) {
        return hasFailed && command.receivedAt - failedAt <= 0;
    }

    /** Returns the cost of the commands that are done with, since the last call. */
    long takeSpentBytes() {
        long spent = spentBytes;
        spentBytes = 0;
        return spent;
    }

    /** Whether the connection is to be closed once its answers are sent. */
    boolean hasEnded() {
        return hasEnded;
    }

    static RespError tooManyConnections(Limits limits) {
        return RespError.unavailable(
                "TOO_MANY_CONNECTIONS",
                limits.connections() + " RESP connections are open, which is the limit: close some, or share a pool");
    }
}
