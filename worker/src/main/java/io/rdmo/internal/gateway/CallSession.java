package io.rdmo.internal.gateway;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.backend.LocalBackend;
import io.rdmo.internal.backend.LocalTarget;
import io.rdmo.internal.backend.LockedQueue;
import io.rdmo.internal.backend.UnknownOutcome;
import io.rdmo.internal.link.Grant;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.Call;
import io.rdmo.internal.protocol.Fields;
import io.rdmo.internal.protocol.ReaderCall;
import io.rdmo.internal.protocol.ReaderCall.Kind;
import io.rdmo.internal.protocol.StatusAnswer;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.ReaderStatus;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Answers the {@link Call}s of control connections. Thread-safe. */
final class CallSession {
    private final Directory directory;
    private final ExposedRegions exposedRegions;
    private final Duration patience;

    CallSession(Directory directory, ExposedRegions exposedRegions, Duration patience) {
        this.directory = directory;
        this.exposedRegions = exposedRegions;
        this.patience = patience;
    }

    /** Returns the answer to a question whose call has been read. */
    Message answer(Call call, Message question, Grant grant) {
        try {
            String name = question.text();
            long identity = question.number();
            call.requireAllowed(grant, name);
            return switch (call) {
                case TARGETS ->
                    Answer.done()
                            .putList(
                                    directory.targetNames().stream()
                                            .filter(grant::covers)
                                            .toList(),
                                    Message::put);
                case GRANT ->
                    Answer.done().put(grant.name()).put(grant.right().name()).put(grant.covers(name));
                case TARGET -> target(name, question.flag(), grant);
                case DROP_TARGET -> {
                    new LocalBackend(directory).dropTarget(name, question.flag(), time(question));
                    yield Answer.done();
                }
                default -> answer(call, new LocalTarget(TargetLookup.find(directory, name, identity)), question);
            };
        } catch (IOException | TimeoutException | IllegalArgumentException e) {
            return Answer.failed(e);
        }
    }

    private Message target(String name, boolean make, Grant grant) throws IOException {
        if (make && directory.findTarget(name).isEmpty()) {
            grant.require(Grant.Right.WRITE, name, "create anything");
        }
        Optional<TargetStore> target = make ? Optional.of(directory.target(name)) : directory.findTarget(name);
        return Answer.done()
                .put(target.isPresent())
                .put(target.map(found -> found.control().identity()).orElse(0L));
    }

    private Message answer(Call call, LocalTarget target, Message question) throws IOException, TimeoutException {
        Message answer = Answer.done();
        switch (call) {
            case CREATE ->
                Fields.put(answer, target.create(question.text(), question.number(), Fields.kind(question), null));
            case GROW ->
                answer.putOptional(
                        target.grow(question.text(), question.number()).orElse(null), Fields::put);
            case FIND -> answer.putOptional(target.find(question.text()).orElse(null), Fields::put);
            case LIST -> answer.putList(target.list(), Fields::put);
            case DROP_REGION -> answer.put(target.dropRegion(question.text(), time(question)));
            case READ -> answer.put(read(target, question));
            case REGION_NAME -> answer.put(target.regionName((int) question.number()));
            case ENDPOINT_NAME -> answer.put(target.endpointNames().of(question.number()));
            case DROP_ENDPOINT -> target.dropEndpoint(question.text(), question.flag(), time(question));
            case PAUSE -> target.pause(endpoint(question), time(question));
            case RESUME -> answer.put(target.resume(endpoint(question)));
            case RESUME_AS_OPERATOR -> answer.put(resumeAsOperator(target).orElse(""));
            case OBSTACLE -> answer.put(obstacle(target, endpoint(question)));
            case ENDPOINTS -> answer.putList(target.endpoints(), Message::put);
            case STATUS -> StatusAnswer.put(answer, target.status());
            case CREATE_READER ->
                answer.put(createReader(target, ring(target, question), question.text(), question.flag()));
            case READERS -> StatusAnswer.putReaders(answer, readers(target, ring(target, question)));
            case DROP_READER -> answer.put(dropReader(target, ring(target, question), question.text()));
            case TARGETS, TARGET, DROP_TARGET, GRANT -> throw new IllegalStateException(call + " is not of a target");
        }
        return answer;
    }

    private static StoredRegion ring(LocalTarget target, Message question) throws IOException {
        StoredRegion ring = target.live(question.text(), question.number());
        if (!ring.isRing()) {
            throw new IllegalArgumentException("region " + ring.name() + " is not a ring");
        }
        return ring;
    }

    private boolean createReader(LocalTarget target, StoredRegion ring, String name, boolean atTail)
            throws IOException {
        return ring.exposedAt() == null
                ? target.createReader(ring, name, atTail)
                : askHost(target, ring, atTail ? Kind.CREATE_AT_TAIL : Kind.CREATE, name)
                        .flag();
    }

    private List<ReaderStatus> readers(LocalTarget target, StoredRegion ring) throws IOException {
        return ring.exposedAt() == null
                ? target.readers(ring)
                : StatusAnswer.readers(askHost(target, ring, Kind.LIST, ""));
    }

    private boolean dropReader(LocalTarget target, StoredRegion ring, String name) throws IOException {
        return ring.exposedAt() == null
                ? target.dropReader(ring, name)
                : askHost(target, ring, Kind.DROP, name).flag();
    }

    /** The path of an exposed ring came from a client, so the worker never opens it. */
    private Message askHost(LocalTarget target, StoredRegion ring, Kind kind, String reader) throws IOException {
        ExposedSource host = new ExposedSource(exposedRegions.memoryLink(target.name(), ring), patience);
        Message answer;
        try {
            answer = host.call(new ReaderCall(kind, reader, 0, 0));
        } catch (IOException lost) {
            String why = "the ring's host may have acted: " + Failures.explain(lost) + "; it is safe to ask again";
            throw kind == Kind.LIST ? lost : new UnknownOutcome(why, lost);
        }
        return Answer.result(answer);
    }

    /** Refuses a torn ring, whose readers would get stale laps: only the command on this host can repair it. */
    private static Optional<String> resumeAsOperator(LocalTarget target) throws IOException {
        List<StoredRegion> torn = target.store().marks().repairableRings();
        if (!torn.isEmpty()) {
            throw new IllegalArgumentException("ring " + torn.getFirst().name() + " is held, so resume needs the"
                    + " worker's host: run it there, with --dir in place of --worker");
        }
        return target.resumeAsOperator();
    }

    private static Duration time(Message question) throws IOException {
        return Duration.ofNanos(question.number());
    }

    private static @Nullable String endpoint(Message question) throws IOException {
        String name = question.text();
        return name.isEmpty() ? null : name;
    }

    private static String obstacle(LocalTarget target, @Nullable String endpoint) throws IOException {
        if (endpoint == null) {
            return target.obstacle().orElse("");
        }
        EndpointStore store = target.store().endpoint(endpoint);
        try (Counters counters = store.counters()) {
            return LockedQueue.whyWaiting(store, counters);
        }
    }

    private byte[] read(LocalTarget target, Message question) throws IOException {
        String name = question.text();
        long generation = question.number();
        long offset = question.number();
        byte[] bytes = new byte[question.number(0, Call.MAX_READ_BYTES)];
        StoredRegion region = target.live(name, generation);
        try (RegionSource source = RegionSource.open(target, region, offset, bytes.length, exposedRegions, patience)) {
            if (bytes.length == Long.BYTES && offset % Long.BYTES == 0) {
                MemorySegment.ofArray(bytes).set(I64, 0, source.load(offset));
            } else {
                source.read(offset, MemorySegment.ofArray(bytes));
            }
        }
        return bytes;
    }
}
