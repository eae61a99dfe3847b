package io.rdmo;

import io.rdmo.internal.backend.BatchSink;
import io.rdmo.internal.endpoint.AskedResults;
import io.rdmo.internal.endpoint.EndpointSession;
import io.rdmo.internal.endpoint.FlushTerms;
import io.rdmo.internal.endpoint.PendingResult;
import io.rdmo.internal.endpoint.SharedBatch;
import io.rdmo.internal.endpoint.SharedSession;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Condition;
import io.rdmo.internal.request.ResultTable;
import io.rdmo.internal.store.MemoFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * One initiator's ordered stream of requests to one target, numbered from 1. An enqueued request is applied exactly
 * once, even if this process, the worker or both are killed.
 *
 * <p>An endpoint belongs to one thread at a time. A call made while another thread is in a call, or has a batch open,
 * throws {@link IllegalStateException} and changes nothing. A {@linkplain Target#sharedEndpoint shared} endpoint takes
 * calls from any number of threads at once.
 *
 * <p>An endpoint may have 256 MiB enqueued and not yet applied, unless the worker has set another limit. Beyond the
 * limit, calls wait and then time out; calls through {@link #ifRoom} do not wait.
 *
 * <p>Over a {@linkplain Rdmo#connect connection}, a call or a commit returns once the worker has queued the requests,
 * which takes a round trip. To stream, use {@linkplain #batch batches}, or {@link #pipelineAtRiskOfLoss}. A native
 * payload of 256 KiB or more, outside a batch, is sent from where it is, unless the endpoint pipelines or is shared.
 */
public final class Endpoint extends Requests implements AutoCloseable {
    private final Batch batch;
    private final boolean waitsForRoom;
    private final Requests ifRoom;

    Endpoint(Target target, EndpointSession session, Rdmo rdmo, boolean isShared) {
        this(target, session, rdmo, isShared ? new SharedSession(session) : null);
    }

    private Endpoint(Target target, EndpointSession session, Rdmo rdmo, @Nullable SharedSession shared) {
        super(target, session, session.batch, shared, RepeatedCalls.of(target, session, shared), null);
        session.onClose = () -> {
            rdmo.forget(this);
            if (shared != null) {
                shared.closed();
            }
        };
        batch = new Batch(target, session);
        waitsForRoom = true;
        ifRoom = new Endpoint(this, false, null);
    }

    /** Creates the view that {@link #ifRoom} or {@link #when} returns. */
    private Endpoint(Endpoint base, boolean waitsForRoom, @Nullable Condition condition) {
        super(base.target, base.session, base.writer, base.shared, condition == null ? base.repeats : null, condition);
        batch = base.batch;
        this.waitsForRoom = waitsForRoom;
        ifRoom = this;
    }

    /** {@return the endpoint's name} */
    public String name() {
        return session.name();
    }

    /** {@return the sequence of the last request enqueued, by this writer or an earlier one, or 0} */
    public long sequence() {
        take();
        try {
            return session.confirmedSequence();
        } finally {
            exit();
        }
    }

    /** {@return the last {@linkplain Batch#checkpoint checkpoint} enqueued, by this writer or an earlier one} */
    public OptionalLong checkpoint() {
        take();
        try {
            long checkpoint = session.confirmedCheckpoint();
            return checkpoint == BatchLayout.NO_CHECKPOINT ? OptionalLong.empty() : OptionalLong.of(checkpoint);
        } finally {
            exit();
        }
    }

    /**
     * {@return what earlier writers have left to this one, and it leaves to the next}
     *
     * @throws IllegalStateException if the endpoint was not opened by {@link Target#endpointWithMemo}
     */
    public Memo memo() {
        MemoFile memo = session.sink.memo();
        if (memo == null) {
            throw new IllegalStateException("endpoint " + name() + " has no memo: open it with endpointWithMemo");
        }
        return new Memo(memo);
    }

    /**
     * {@return whether a flush would find nothing to wait for and no refusal to report} This method does not wait. A
     * new writer can call it to learn whether an earlier writer left any request unanswered.
     */
    public boolean isSettled() {
        take();
        try {
            return (shared != null ? shared.flushes() : session.flushes).isSettled();
        } finally {
            exit();
        }
    }

    /**
     * {@return the results that earlier writers of this endpoint asked for and had not collected, oldest first} Some may
     * not have come yet. Each counts against the {@linkplain ResultRequests limit} until it is collected, and a refusal
     * among them stands until then, or until a flush reports it. On a shared endpoint, a refusal that another
     * thread's flush or fence had passed may no longer stand, so look at each outcome. The list is the same at every call. After the death of
     * a remote writer, the list may also have results that were collected in its last moments.
     */
    public List<Result> uncollectedResults() {
        return session.results.inherited().stream().map(Result::new).toList();
    }

    /**
     * {@return this endpoint's ops, with no wait for room in the backlog} A call that would have waited enqueues
     * nothing and returns {@link #FULL}, and a fence stays for the next request. Only {@link #flush} waits as usual. A
     * remote call that has room still waits for the worker to queue the request, unless the endpoint {@linkplain
     * #pipelineAtRiskOfLoss pipelines}. For a batch there is {@link Batch#tryCommit}.
     *
     * {@snippet :
     * if (out.ifRoom().append(tail, event) == Requests.FULL) {
     *     dropped++;
     * }
     * }
     */
    public Requests ifRoom() {
        return ifRoom;
    }

    /**
     * {@return the bytes that are enqueued and not yet applied, with their framing} A remote endpoint uses the worker's
     * latest report.
     *
     * @throws UnavailableException if the endpoint's files cannot be read
     */
    public long backlog() {
        return ask(BatchSink::backlog);
    }

    /** {@return the {@link #backlog} beyond which calls wait} A larger request or batch waits for an empty backlog. */
    public long backlogLimit() {
        return ask(BatchSink::backlogLimit);
    }

    private long ask(ToLongFunction<BatchSink> question) {
        take();
        try {
            return question.applyAsLong(session.sink);
        } catch (UncheckedIOException | InternalError e) {
            throw new UnavailableException(new IOException(EndpointSession.explain(e), e));
        } finally {
            exit();
        }
    }

    /**
     * Lets calls and commits return before a remote worker has queued their requests, which saves a round trip each.
     * This process then holds up to 4 MiB of batches, and <b>loses them if it dies</b> before a flush or {@link #close}
     * has returned. No batch is ever applied twice, so a producer that resumes from its {@link #checkpoint} stays
     * exact. Has no effect on an endpoint of a local directory.
     *
     * @return this endpoint
     */
    public Endpoint pipelineAtRiskOfLoss() {
        take();
        try {
            session.sink.pipeline();
            return this;
        } finally {
            exit();
        }
    }

    /**
     * Sets how long a call with no timeout of its own waits for room in the backlog, and for a remote worker to queue
     * the request. The default is 30 seconds. A batch already on its way to a remote worker gets at least 2 seconds.
     */
    public void setEnqueueTimeout(Duration timeout) {
        take();
        try {
            session.enqueueTimeout = Objects.requireNonNull(timeout);
        } finally {
            exit();
        }
    }

    /**
     * Starts a batch, which this thread must close. While the batch holds requests, the endpoint accepts no direct
     * requests. The {@code Batch} object may be reused for the next batch, so do not keep it after closing it.
     *
     * @throws IllegalStateException if a batch is already open
     */
    public Batch batch() {
        if (shared != null) {
            SharedBatch opened = shared.openBatch();
            if (opened.handle == null) {
                opened.handle = new Batch(target, session, shared, opened);
            }
            return (Batch) opened.handle;
        }
        session.hold();
        return batch;
    }

    /**
     * Waits for a flush that {@link #startFlush} returned, and returns or throws as {@link #flush} does. Any number of
     * flushes may be in flight, and they may be awaited in any order, and more than once. Each flush throws for the
     * refusals before it that no earlier flush has reported, even if a later flush has reported them.
     *
     * <p>The worker counts refusals separately for the latest 16 flushes with unreported refusals, and merges older
     * refusals. Every flush from the first merged refusal to the last throws for them all, and its message says so.
     *
     * @throws IllegalArgumentException if the sequence is known not to be a flush of this writer, or if the flush's
     *     answer is no longer kept because 1,024 later flushes have reported refusals
     */
    public void awaitFlush(long sequence, Duration timeout) {
        if (shared != null) {
            shared.awaitFlush(sequence, Objects.requireNonNull(timeout));
            return;
        }
        session.enter();
        try {
            session.flushes.await(sequence, timeout, 0);
        } finally {
            exit();
        }
    }

    /**
     * Waits until the request with that sequence has run, whether it was applied or refused, and reports no refusal.
     * Any thread may call this method, while the endpoint goes on with other calls. After it has returned for a flush,
     * {@link #awaitFlush} does not wait.
     *
     * @throws PendingException if the request has not run in time
     * @throws UnknownOutcomeException if the endpoint is closed before the request has run, or no answer can come
     */
    public void awaitRun(long sequence, Duration timeout) {
        session.results.awaitRequest(sequence, Objects.requireNonNull(timeout));
    }

    /**
     * Closes the endpoint, so another writer can open it. Enqueued requests are kept; an open batch is lost.
     *
     * @throws UnknownOutcomeException if the endpoint {@linkplain #pipelineAtRiskOfLoss pipelines} and the worker has
     *     not queued every batch within the enqueue timeout, or if the endpoint's files are damaged; it still closes
     */
    @Override
    public void close() {
        if (shared != null) {
            shared.close();
        } else if (session.owner.end()) {
            session.close();
        }
    }

    /** Takes the endpoint for a call that enqueues nothing. */
    private void take() {
        if (shared != null) {
            shared.enter();
        } else {
            session.enter();
        }
    }

    @Override
    boolean enter(long bytes) {
        boolean hasEntered;
        if (shared != null) {
            hasEntered = shared.enterRequest(bytes, waitsForRoom);
        } else {
            enterAlone();
            hasEntered = waitsForRoom || stayIfRoom(bytes);
        }
        if (condition != null && hasEntered) {
            writer.setPrefix(condition, ResultTable.NO_SLOT);
        }
        return hasEntered;
    }

    @Override
    Requests withCondition(Condition added) {
        return new Endpoint(this, waitsForRoom, added);
    }

    @Override
    boolean waitsForRoom() {
        return waitsForRoom;
    }

    @Override
    long repeatAppend(Pointer pointer, byte[] payload, int start, int length) {
        return repeats == null ? RepeatedCalls.NO_REPEAT : repeats.append(pointer, payload, start, length);
    }

    @Override
    @Nullable
    PendingResult repeatAskingAdd(Region region, long offset, long value) {
        return repeats == null ? null : repeats.addAsking(region, offset, value);
    }

    @Override
    AskedResults asked() {
        return session.asked;
    }

    private void enterAlone() {
        if (session.enter() && !session.isBatchEmpty()) {
            throw session.batchUnderWay();
        }
        session.beginCall();
    }

    private boolean stayIfRoom(long bytes) {
        boolean hasRoom = false;
        try {
            hasRoom = session.hasRoom(bytes, 0);
            return hasRoom;
        } finally {
            if (!hasRoom) {
                exit();
            }
        }
    }

    @Override
    long added() {
        try {
            long sequence = session.enqueueCall();
            if (shared != null) {
                shared.enqueued();
            }
            return sequence;
        } catch (UnavailableException e) {
            session.discard();
            throw e;
        }
    }

    @Override
    void addFence() {
        if (shared != null) {
            shared.fence();
            return;
        }
        enterAlone();
        try {
            session.fenceNextEnqueued();
        } finally {
            exit();
        }
    }

    @Override
    long enqueueFlush(@Nullable FlushTerms terms) {
        if (shared != null) {
            return shared.startFlush(session.enqueueTimeout, waitsForRoom, false, terms);
        } else if (!enter(0)) {
            return FULL;
        }
        try {
            return session.startFlush(terms);
        } finally {
            exit();
        }
    }

    @Override
    void flushAndWait(Duration timeout, @Nullable FlushTerms terms) {
        if (shared != null) {
            long start = System.nanoTime();
            shared.awaitOwnFlush(shared.startFlush(timeout, true, true, terms), timeout, start);
            return;
        }
        enterAlone();
        try {
            session.flush(timeout, terms);
        } finally {
            exit();
        }
    }

    @Override
    RuntimeException failWrite(InternalError fault) {
        return session.failWrite(fault);
    }

    @Override
    boolean lend(MemorySegment payload, int place) {
        return session.lend(payload, place);
    }

    @Override
    void exit() {
        if (condition != null) {
            writer.clearPrefix();
        }
        if (shared != null) {
            shared.exit();
        } else {
            session.owner.exit();
        }
    }

    @Override
    public String toString() {
        return name();
    }
}
