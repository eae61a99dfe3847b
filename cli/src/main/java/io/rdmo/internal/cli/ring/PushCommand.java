package io.rdmo.internal.cli.ring;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.UnknownOutcomeException;
import io.rdmo.internal.cli.base.EarlyStop;
import io.rdmo.internal.cli.base.EndpointOptions;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.FlushReporter;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.cli.base.Timeout;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.request.Limits;
import java.io.IOException;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "push",
        description = {
            "Adds each line of standard input to a ring, as a record.",
            "A record is the line's bytes without its LF or CRLF. At the end it waits until all are in the ring, which"
                    + " needs a reader if they do not fit. It stops at a line that the ring could never take."
        },
        footer = "  rdmo push events --endpoint door <door.log")
public final class PushCommand extends Subcommand {
    private static final int BATCH_BYTES = 256 << 10;

    /** The most that a record's frame, padding and header take in a batch. */
    private static final int OVERHEAD_BYTES = 32;

    @Parameters(paramLabel = "RING", description = "The ring.")
    String name = "";

    @Mixin
    EndpointOptions options = new EndpointOptions();

    @Mixin
    Timeout timeout = new Timeout();

    private long enqueued;

    /** The number of lines enqueued, plus the lines of a commit that has not returned. */
    private long sent;

    private long sequenceBefore;
    private int batchBytes;

    @Override
    protected int run(TargetLocation location, Terminal terminal) throws IOException {
        Optional<String> warning = options.check(location);
        try (Rdmo rdmo = location.route().client()) {
            Target target = rdmo.target(location.target());
            Region ring = TargetLocation.ring(target, name);
            Endpoint endpoint = options.open(target);
            endpoint.setEnqueueTimeout(timeout.limit);
            warning.ifPresent(terminal::tell);
            return push(ring, endpoint, terminal);
        }
    }

    private int push(Region ring, Endpoint endpoint, Terminal terminal) throws IOException {
        FlushReporter answers = new FlushReporter(endpoint, timeout.limit, !options.noWait, terminal::tell);
        sequenceBefore = endpoint.sequence();
        Optional<EarlyStop> stop =
                EndpointOptions.close(endpoint, enqueue(ring, endpoint, answers, terminal), terminal::tell);
        if (stop.filter(EarlyStop::isUnknown).isPresent()) {
            terminal.tell(stop.get().why() + "; line 1 was request " + (sequenceBefore + 1) + ", no line after " + sent
                    + " was sent, and rdmo status shows the last request enqueued on " + endpoint.name()
                    + ", by this writer or a later one");
            return Exit.UNAVAILABLE;
        } else if (stop.isPresent()) {
            terminal.tell(stop.get().why() + "; " + progress(endpoint));
            return stop.get().status();
        }
        terminal.result(progress(endpoint) + answers.outcome(0));
        return answers.status();
    }

    private Optional<EarlyStop> enqueue(Region ring, Endpoint endpoint, FlushReporter answers, Terminal terminal) {
        int limit = (int) Math.min(RingLayout.largestPayload(ring.size()), Limits.PAYLOAD_BYTES);
        try (Batch batch = endpoint.batch()) {
            answers.begin(batch);
            sequenceBefore = endpoint.sequence();
            if (!enqueueLines(batch, ring, limit, terminal)) {
                return Optional.of(new EarlyStop(
                        Exit.BAD_INPUT,
                        String.format(
                                Locale.ROOT,
                                "standard input: line %d: TOO_LARGE: it has more than the %,d bytes of a record in ring %s",
                                enqueued + 1,
                                limit,
                                name)));
            }
            if (answers.waits()) {
                answers.await(batch.startFlush(), sequence -> OptionalLong.of(sequence - sequenceBefore));
            }
            return Optional.empty();
        } catch (PendingException e) {
            return Optional.of(EarlyStop.pending(e));
        } catch (UnknownOutcomeException e) {
            return Optional.of(EarlyStop.unknown(e));
        } catch (UnavailableException | IOException e) {
            return Optional.of(EarlyStop.notEnqueued(enqueued + 1, e));
        }
    }

    /** Returns false if a line longer than the limit stopped the input. */
    private boolean enqueueLines(Batch batch, Region ring, int limit, Terminal terminal) throws IOException {
        InputLines lines = new InputLines(terminal.in(), limit, () -> commit(batch));
        boolean hasLine = lines.next();
        warnOfOddText(lines, terminal);
        for (; hasLine && lines.length() <= limit; hasLine = lines.next()) {
            // A record larger than a batch goes alone, so it always fits.
            if (batchBytes + OVERHEAD_BYTES + lines.length() > BATCH_BYTES) {
                commit(batch);
            }
            batch.push(ring, lines.buffer(), lines.start(), lines.length());
            batchBytes += OVERHEAD_BYTES + lines.length();
        }
        commit(batch);
        return !hasLine;
    }

    /** Only warns of a byte-order mark or a CR, because a record may hold any bytes. */
    private static void warnOfOddText(InputLines first, Terminal terminal) {
        if (first.startsWith((byte) 0xEF, (byte) 0xBB, (byte) 0xBF)) {
            terminal.tell("standard input starts with a byte-order mark, which stays in the first record");
        } else if (first.startsWith((byte) 0xFF, (byte) 0xFE) || first.startsWith((byte) 0xFE, (byte) 0xFF)) {
            terminal.tell("standard input starts as UTF-16 does, and is pushed as bytes: if it is text, pass it"
                    + " through iconv -f UTF-16 -t UTF-8");
        } else if (first.contains((byte) '\r')) {
            terminal.tell("line 1 holds a CR, which stays in its record: if CR ends the lines, pass them through"
                    + " tr '\\r' '\\n'");
        }
    }

    private void commit(Batch batch) {
        sent = enqueued + batch.size();
        batch.commit();
        enqueued = sent;
        batchBytes = 0;
    }

    private String progress(Endpoint endpoint) {
        return enqueued + (enqueued == 1 ? " record" : " records") + " enqueued on " + endpoint.name();
    }
}
