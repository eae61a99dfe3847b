package io.rdmo.internal.cli.script;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Result;
import io.rdmo.internal.cli.base.FlushReporter;
import java.io.IOException;

/**
 * Enqueues a script in batches, on the caller's thread. Each batch's checkpoint marks its last line, so the endpoint
 * always knows where to resume. The counts of enqueued requests and lines stay valid after an exception.
 */
final class Sender {
    private static final int BATCH_BYTES = 256 << 10;

    /** The most that a request's header and operands take. */
    private static final int REQUEST_BYTES = 40;

    private final Endpoint endpoint;
    private final FlushReporter answers;
    private final ResultPrinter results;
    private final LineIndex lines = new LineIndex();
    private long sequenceBefore;
    private long added;
    private int batchBytes;
    private ScriptCheckpoint batchEnd = new ScriptCheckpoint(0);
    private long enqueued;
    private long enqueuedLine;

    Sender(Endpoint endpoint, FlushReporter answers, ResultPrinter results) {
        this.endpoint = endpoint;
        this.results = results;
        this.answers = answers;
    }

    /** Sends the whole script. At a bad line, enqueues the lines before it and throws. */
    void send(Script script) throws IOException, ScriptException {
        try (Batch batch = endpoint.batch()) {
            batchEnd = script.skipped();
            enqueuedLine = batchEnd.line();
            if (endpoint.checkpoint().orElse(0) != batchEnd.checkpoint()) {
                // Otherwise a crash before the first batch would leave an earlier script's checkpoint to resume from.
                batch.checkpoint(batchEnd.checkpoint());
                batch.commit();
            }
            try {
                script.read(new Lines(batch), isBetweenLines -> onQuiet(batch, script, isBetweenLines));
            } catch (ResultPrinter.OutputFailure e) {
                commit(batch);
                throw e;
            } catch (ScriptException | IOException e) {
                commit(batch);
                printBeforeStopping();
                throw e;
            }
            commit(batch);
            if (answers.waits()) {
                // SkippedLines relies on this flush following the collection of every result.
                deliverResults();
                await(batch.startFlush());
            }
        }
    }

    private final class Lines implements Script.Sink {
        private final Batch batch;

        Lines(Batch batch) {
            this.batch = batch;
        }

        @Override
        public void begin(SkippedLines skipped) {
            if (skipped.asksForResults()) {
                results.start(skipped.match(endpoint.uncollectedResults(), endpoint.sequence()));
            }
            // A flush among the lines of outstanding results would keep a further resume from finding those lines.
            if (results.unprinted() == 0) {
                answers.begin(batch);
            }
            sequenceBefore = endpoint.sequence();
        }

        @Override
        public void accept(ParsedRequest step, ScriptCheckpoint mark) throws IOException {
            add(batch, step, mark);
        }
    }

    private void onQuiet(Batch batch, Script script, boolean isBetweenLines) throws IOException {
        commit(batch);
        if (answers.waits()) {
            results.printWhileQuiet(script);
            if (isBetweenLines) {
                // The next line may be written in answer to what has been printed.
                results.deliverRefusals();
            }
        }
    }

    private void printBeforeStopping() {
        try {
            if (answers.waits()) {
                deliverResults();
            }
        } catch (PendingException | ResultPrinter.OutputFailure keptForAResume) {
            // The fault in the input is the one to report.
        }
    }

    private void deliverResults() throws ResultPrinter.OutputFailure {
        results.printAll();
        results.deliverRefusals();
    }

    /** The number of the script's requests that are enqueued. */
    long enqueued() {
        return enqueued;
    }

    /** The last line that is enqueued, by this run or the one that it resumes, or 0. */
    long enqueuedLine() {
        return enqueuedLine;
    }

    private void add(Batch batch, ParsedRequest step, ScriptCheckpoint mark) throws IOException {
        if (step.wantsResult()) {
            makeRoomForResult(batch);
        }
        if (step.isFlush()) {
            batch.checkpoint(mark.checkpoint());
        } else {
            makeRoom(batch, step.bytes());
        }
        Result result = step.addTo(batch);
        if (result != null) {
            results.add(new LineResult(mark.line(), step.call().hasValue(), result));
        }
        long sequence = sequenceBefore + ++added;
        lines.add(sequence, mark.line());
        batchEnd = mark;
        if (step.isFlush()) {
            noteEnqueued();
            if (answers.waits()) {
                deliverResults();
                await(sequence);
            }
        }
    }

    private void makeRoomForResult(Batch batch) throws IOException {
        if (!results.isInUse()) {
            results.start(endpoint.uncollectedResults().stream()
                    .map(LineResult::ofEarlierWriter)
                    .toList());
        }
        if (results.isFull()) {
            commit(batch);
            results.makeRoom();
        }
    }

    /** A request larger than a batch goes alone, so it always fits. */
    private void makeRoom(Batch batch, int bytes) throws IOException {
        if (batchBytes + REQUEST_BYTES + bytes > BATCH_BYTES) {
            commit(batch);
            if (answers.waits()) {
                results.printArrived();
            }
        }
        batchBytes += REQUEST_BYTES + bytes;
    }

    private void commit(Batch batch) {
        if (batch.size() > 0) {
            batch.checkpoint(batchEnd.checkpoint());
            batch.commit();
            noteEnqueued();
        }
    }

    private void noteEnqueued() {
        enqueued = endpoint.sequence() - sequenceBefore;
        enqueuedLine = batchEnd.line();
        batchBytes = 0;
    }

    private void await(long flush) {
        answers.await(flush, lines::lineOf);
        lines.clear();
    }
}
