package io.rdmo.internal.cli.script;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.PendingException;
import io.rdmo.Result;
import io.rdmo.Status;
import io.rdmo.UnknownOutcomeException;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.history.RecordedRequest;
import io.rdmo.internal.request.ResultTable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Prints a script's results in order, on the sender's thread. A result is collected only after its line has been
 * written, so the endpoint still has every result that a killed send has not printed. Every result that is awaited must
 * be of a committed request.
 */
final class ResultPrinter {
    /** A pipe takes a write of up to this length whole, so a kill leaves no half line in one. */
    private static final int WRITE_BYTES = 4096;

    private static final Duration INPUT_POLL = Duration.ofMillis(5);
    private static final String LOST = "UNKNOWN";

    /** Standard output is closed or full. */
    static final class OutputFailure extends IOException {
        OutputFailure(@Nullable String why) {
            super(why);
        }
    }

    /** What a result says. */
    private record Outcome(String status, OptionalLong value) {
        boolean isRefusal() {
            return !status.equals(RecordedRequest.APPLIED) && !status.equals(LOST);
        }
    }

    private record Formatted(LineResult asked, Outcome outcome) {}

    private final Terminal terminal;
    private final Duration timeout;
    private final Deque<LineResult> waiting = new ArrayDeque<>();
    private final StringBuilder text = new StringBuilder();
    private final List<Formatted> inText = new ArrayList<>();

    /**
     * The first printed refusal that the script's author cannot have seen yet. It stays uncollected, so that whether it
     * breaks a later fence does not depend on how soon it was printed.
     */
    private @Nullable Result standing;

    private boolean isInUse;
    private long printed;
    private long refused;
    private long lost;

    /** The timeout applies to each result. */
    ResultPrinter(Terminal terminal, Duration timeout) {
        this.terminal = terminal;
        this.timeout = timeout;
    }

    /** Makes this a run that asks for results, starting with those that earlier writers left. */
    void start(List<LineResult> inherited) {
        isInUse = true;
        waiting.addAll(inherited);
    }

    boolean isInUse() {
        return isInUse;
    }

    void add(LineResult asked) {
        waiting.add(asked);
    }

    /** Whether the endpoint can have no more results outstanding. */
    boolean isFull() {
        return waiting.size() + (standing == null ? 0 : 1) >= ResultTable.SLOTS;
    }

    /** Prints the older half, so that the worker has the other half to run while more lines are read. */
    void makeRoom() throws OutputFailure {
        printUntilLeft(ResultTable.SLOTS / 2);
    }

    void printAll() throws OutputFailure {
        printUntilLeft(0);
    }

    private void printUntilLeft(int left) throws OutputFailure {
        while (waiting.size() > left) {
            // A wait that times out has then left nothing unwritten.
            waiting.getFirst().result().peek(timeout);
            printArrived();
        }
    }

    /** Prints results as they come, until none is left or the script has more to read. */
    void printWhileQuiet(Script script) throws IOException {
        printArrived();
        for (long since = System.nanoTime(); !waiting.isEmpty() && !script.hasInput(); ) {
            boolean isLastTry = Duration.ofNanos(System.nanoTime() - since).compareTo(timeout) >= 0;
            try {
                waiting.getFirst().result().peek(isLastTry ? Duration.ZERO : INPUT_POLL);
                printArrived();
                since = System.nanoTime();
            } catch (PendingException notYet) {
                if (isLastTry || Thread.currentThread().isInterrupted()) {
                    throw notYet;
                }
            }
        }
    }

    /** Prints the results that have come, and waits for none. */
    void printArrived() throws OutputFailure {
        while (!waiting.isEmpty() && waiting.getFirst().result().isDone()) {
            LineResult asked = waiting.getFirst();
            Outcome outcome = outcomeOf(asked);
            if (asked.line() == 0) {
                write();
                terminal.tell("from an earlier writer: the result of request "
                        + asked.result().sequence() + " is " + outcome.status
                        + (outcome.value.isPresent() ? ", value " + outcome.value.getAsLong() : ""));
            } else {
                String line = json(asked, outcome);
                if (text.length() + line.length() > WRITE_BYTES) {
                    write();
                }
                text.append(line);
            }
            inText.add(new Formatted(waiting.removeFirst(), outcome));
        }
        write();
    }

    private static Outcome outcomeOf(LineResult asked) {
        Result copy = asked.result().peek(Duration.ZERO);
        try {
            return copy.isApplied()
                    ? new Outcome(
                            RecordedRequest.APPLIED,
                            asked.hasValue() ? OptionalLong.of(copy.value()) : OptionalLong.empty())
                    : new Outcome(copy.status().map(Status::name).orElseThrow(), copy.wordValue());
        } catch (UnknownOutcomeException lostToDamage) {
            return new Outcome(LOST, OptionalLong.empty());
        }
    }

    private static String json(LineResult asked, Outcome outcome) {
        return "{\"line\":" + asked.line() + ",\"sequence\":" + asked.result().sequence() + ",\"status\":\""
                + outcome.status + "\",\"value\":"
                + (outcome.value.isPresent() ? Long.toString(outcome.value.getAsLong()) : "null") + "}\n";
    }

    private void write() throws OutputFailure {
        byte[] bytes = text.toString().getBytes(UTF_8);
        boolean hasReader;
        try {
            hasReader = bytes.length == 0 || terminal.write(bytes, bytes.length);
        } catch (IOException e) {
            throw new OutputFailure(e.getMessage());
        }
        if (!hasReader) {
            throw new OutputFailure("standard output is closed");
        }
        inText.forEach(this::collect);
        inText.clear();
        text.setLength(0);
    }

    private void collect(Formatted written) {
        Outcome outcome = written.outcome;
        if (written.asked.line() != 0) {
            printed++;
            refused += outcome.isRefusal() ? 1 : 0;
            lost += outcome.status.equals(LOST) ? 1 : 0;
        }
        if (outcome.isRefusal() && standing == null) {
            standing = written.asked.result();
            return;
        }
        try {
            written.asked.result().await(Duration.ZERO);
        } catch (UnknownOutcomeException printedAsLost) {
            // The slot is free all the same.
        }
    }

    /** Lets the refusals that have been printed stand no longer. */
    void deliverRefusals() {
        if (standing != null) {
            standing.await(Duration.ZERO);
            standing = null;
        }
    }

    long printed() {
        return printed;
    }

    /** How many results the endpoint keeps that have not been printed. */
    long unprinted() {
        return (long) waiting.size() + inText.size();
    }

    /** How many of the printed results were refusals. */
    long refused() {
        return refused;
    }

    /** How many of the printed results were lost to damage or to power loss. */
    long lost() {
        return lost;
    }
}
