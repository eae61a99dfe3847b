package io.rdmo.internal.cli.script;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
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
    private final LineIndex lines = new LineIndex();
    private long sequenceBefore;
    private int batchBytes;
    private ScriptCheckpoint batchEnd = new ScriptCheckpoint(0);
    private long enqueued;
    private long enqueuedLine;

    Sender(Endpoint endpoint, FlushReporter answers) {
        this.endpoint = endpoint;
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
            answers.begin(batch);
            sequenceBefore = endpoint.sequence();
            try {
                script.read((step, mark) -> add(batch, step, mark), () -> commit(batch));
            } catch (ScriptException | IOException e) {
                commit(batch);
                throw e;
            }
            commit(batch);
            if (answers.waits()) {
                await(batch.startFlush());
            }
        }
    }

    /** The number of the script's requests that are enqueued. */
    long enqueued() {
        return enqueued;
    }

    /** The last line that is enqueued, by this run or the one that it resumes, or 0. */
    long enqueuedLine() {
        return enqueuedLine;
    }

    private void add(Batch batch, ParsedRequest step, ScriptCheckpoint mark) {
        boolean isFlush = step.kind() == ParsedRequest.Kind.FLUSH;
        if (isFlush) {
            batch.checkpoint(mark.checkpoint());
        } else {
            makeRoom(batch, step.bytes());
        }
        long sequence = step.addTo(batch);
        lines.add(sequence, mark.line());
        batchEnd = mark;
        if (isFlush) {
            noteEnqueued();
            if (answers.waits()) {
                await(sequence);
            }
        }
    }

    /** A request larger than a batch goes alone, so it always fits. */
    private void makeRoom(Batch batch, int bytes) {
        if (batchBytes + REQUEST_BYTES + bytes > BATCH_BYTES) {
            commit(batch);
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
