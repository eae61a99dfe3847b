package io.rdmo.internal.remote;

import io.rdmo.internal.backend.BatchSink;
import io.rdmo.internal.backend.MappedConsumer;
import io.rdmo.internal.backend.MappedWatcher;
import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.backend.TargetStatus;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Token;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.protocol.BatchFrames;
import io.rdmo.internal.protocol.Call;
import io.rdmo.internal.protocol.Fields;
import io.rdmo.internal.protocol.ReadRequest;
import io.rdmo.internal.protocol.ReadRequest.Named;
import io.rdmo.internal.protocol.StatusAnswer;
import io.rdmo.internal.store.Catalogue;
import io.rdmo.internal.store.ExposedBuffer;
import io.rdmo.internal.store.NamedReaders;
import io.rdmo.internal.store.Names;
import io.rdmo.internal.store.ReaderStatus;
import io.rdmo.internal.store.RegionMemory;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** A target of a remote worker. Nearly every method is one {@link Call}. */
public final class RemoteTarget implements TargetBackend {
    private static final int MAX_REMEMBERED_NAMES = 65_536;
    private final RemoteBackend backend;
    private final ControlClient client;
    private final String name;
    private final long identity;

    /** A cache, so that a refusal can name its region without a call to the worker. */
    private final Map<Integer, String> regionNames = new ConcurrentHashMap<>();

    /** The largest size that any answer has given for each generation. */
    private final Map<Integer, Long> regionSizes = new ConcurrentHashMap<>();

    RemoteTarget(RemoteBackend backend, ControlClient client, String name, long identity) {
        this.backend = backend;
        this.client = client;
        this.name = name;
        this.identity = identity;
    }

    private Message question(Call call) {
        return call.ask(name, identity);
    }

    private StoredRegion region(Message answer) throws IOException {
        StoredRegion region = Fields.region(answer, client.worker);
        if (regionNames.size() < MAX_REMEMBERED_NAMES) {
            regionNames.put(region.generation(), region.name());
        }
        if (regionSizes.size() >= MAX_REMEMBERED_NAMES) {
            regionSizes.clear();
        }
        regionSizes.merge(region.generation(), region.size(), Math::max);
        return region;
    }

    private Optional<StoredRegion> findWithinAMoment(String region) throws IOException {
        return client.askWithinAMoment(question(Call.FIND).put(region)).optional(this::region);
    }

    /** The region's latest known size. If that is less than {@code wanted}, asks the worker, but only for a moment. */
    long sizeOf(StoredRegion region, long wanted) {
        if (knownSize(region) < wanted && !client.isClosed()) {
            try {
                findWithinAMoment(region.name());
            } catch (IOException outOfReach) {
                // The known size still holds.
            }
        }
        return knownSize(region);
    }

    private long knownSize(StoredRegion region) {
        return Math.max(region.size(), regionSizes.getOrDefault(region.generation(), 0L));
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public long identity() {
        return identity;
    }

    @Override
    public StoredRegion create(String region, long size, RegionShape.Kind kind, @Nullable Path file)
            throws IOException {
        Catalogue.check(region, size, kind);
        if (file != null) {
            throw new IllegalArgumentException("a remote client cannot choose a file on the worker's host: make region "
                    + region + " there, or expose a file of this host");
        }
        return region(
                client.change(question(Call.CREATE).put(region).put(size).put(kind.code()), ControlClient.REPEATABLE));
    }

    @Override
    public StoredRegion expose(String region, RegionShape.Kind kind, ExposedBuffer memory) throws IOException {
        return startExposing(region, kind, memory).region();
    }

    /** Exposes memory as a region, and returns the exposer, for a caller that waits until the exposure ends. */
    public Exposer startExposing(String region, RegionShape.Kind kind, ExposedBuffer memory) throws IOException {
        try {
            return backend.adopt(new Exposer(client, this, region, kind, memory));
        } catch (IOException | RuntimeException e) {
            memory.close();
            throw e;
        }
    }

    @Override
    public Optional<StoredRegion> grow(String region, long size) throws IOException {
        Catalogue.check(region, size, RegionShape.Kind.PLAIN);
        return client.change(question(Call.GROW).put(region).put(size), ControlClient.REPEATABLE)
                .optional(this::region);
    }

    @Override
    public Optional<StoredRegion> find(String region) throws IOException {
        return client.ask(question(Call.FIND).put(Names.check("region", region)))
                .optional(this::region);
    }

    @Override
    public List<StoredRegion> list() throws IOException {
        return client.ask(question(Call.LIST)).list(this::region);
    }

    @Override
    public boolean dropRegion(String region, Duration timeout) throws IOException, TimeoutException {
        Message question = question(Call.DROP_REGION).put(Names.check("region", region));
        try {
            boolean existed = client.change(
                            question, timeout, "the list of regions shows whether " + region + " is gone")
                    .flag();
            backend.withdraw(this, region);
            return existed;
        } catch (TimeoutException droppedAllTheSame) {
            backend.withdraw(this, region);
            throw droppedAllTheSame;
        }
    }

    @Override
    public RegionMemory memory(StoredRegion region) {
        return new ExposedMemory(this, region);
    }

    /** Throws if the worker says at once that the region or this target has been dropped. */
    void requireListed(StoredRegion region) throws RegionMemory.Dropped {
        Optional<StoredRegion> now = Optional.empty();
        try {
            if (client.isClosed()) {
                return;
            }
            Message target = client.askWithinAMoment(Call.TARGET.ask(name, 0).put(false));
            if (target.flag() && target.number() == identity) {
                now = findWithinAMoment(region.name());
            }
        } catch (IOException outOfReach) {
            // Memory on this host stays readable while its worker is away.
            return;
        }
        if (now.isEmpty() || now.get().generation() != region.generation()) {
            throw new RegionMemory.Dropped(region.name(), now.isPresent());
        }
    }

    Message request(ReadRequest request) {
        return request.putIn(new Message().put(name).put(identity));
    }

    @Override
    public void read(StoredRegion region, long offset, MemorySegment into) throws IOException {
        if (into.byteSize() > Call.MAX_READ_BYTES) {
            stream(region, offset, into.byteSize(), RemoteReads.into(into));
            return;
        }
        Message question = question(Call.READ, region).put(offset).put(into.byteSize());
        byte[] bytes = reading(() -> client.ask(question), region).bytes();
        if (bytes.length != into.byteSize()) {
            throw new ProtocolException(client + " sent " + bytes.length + " bytes, not " + into.byteSize());
        }
        into.copyFrom(MemorySegment.ofArray(bytes));
    }

    /** Gives the sink a range of any length, in order, as fast as it takes the bytes. */
    public void stream(StoredRegion region, long offset, long length, RemoteReads.Sink sink) throws IOException {
        reading(() -> backend.reads.range(this, region, offset, length, sink), region);
    }

    @Override
    public long readRow(
            StoredRegion words, long guard, StoredRegion table, long offset, MemorySegment row, long timeoutNanos)
            throws IOException {
        Named guards = new Named(words);
        LongFunction<Message> request =
                nanos -> request(new ReadRequest.Row(guards, guard, new Named(table), offset, row.byteSize(), nanos));
        return reading(() -> backend.reads.await(request, row, ReadRequest.Row.TORN, timeoutNanos), words, table);
    }

    @Override
    public long awaitWord(StoredRegion region, long offset, long seen, long timeoutNanos) throws IOException {
        LongFunction<Message> request = nanos -> request(new ReadRequest.Word(new Named(region), offset, seen, nanos));
        return reading(() -> backend.reads.await(request, MemorySegment.NULL, seen, timeoutNanos), region);
    }

    @FunctionalInterface
    private interface Read<T> {
        T run() throws IOException;
    }

    /** Runs the read. If the worker refuses it because one of the regions has been dropped, says that instead. */
    private <T> T reading(Read<T> read, StoredRegion... regions) throws IOException {
        try {
            return read.run();
        } catch (Denied e) {
            for (StoredRegion region : regions) {
                requireListed(region);
            }
            throw e;
        }
    }

    @Override
    public RingFeed consume(StoredRegion ring, @Nullable String reader) throws IOException {
        return ring.isWithinReach()
                ? new MappedConsumer(this, ring, reader)
                : new RemoteRingFeed(this, client, ring, reader == null ? "" : reader, null);
    }

    @Override
    public RingFeed watch(StoredRegion ring, RingFeed.Overtaken overtaken) throws IOException {
        return ring.isWithinReach()
                ? new MappedWatcher(this, ring, RingFeed.FIRST, overtaken)
                : new RemoteRingFeed(this, client, ring, "", overtaken);
    }

    @Override
    public FutexWord signal(StoredRegion region, long offset) {
        return region.exposedSignal();
    }

    @Override
    public boolean createReader(StoredRegion ring, String reader, boolean atTail) throws IOException {
        if (ring.isWithinReach()) {
            return NamedReaders.create(ring, reader, atTail);
        }
        Message question = question(Call.CREATE_READER, ring).put(Names.check("reader", reader));
        return client.change(question.put(atTail), ControlClient.REPEATABLE).flag();
    }

    @Override
    public List<ReaderStatus> readers(StoredRegion ring) throws IOException {
        return ring.isWithinReach()
                ? NamedReaders.list(ring)
                : StatusAnswer.readers(client.ask(question(Call.READERS, ring)));
    }

    @Override
    public boolean dropReader(StoredRegion ring, String reader) throws IOException {
        if (ring.isWithinReach()) {
            return NamedReaders.drop(ring, reader);
        }
        Message question = question(Call.DROP_READER, ring).put(Names.check("reader", reader));
        return client.change(question, ControlClient.REPEATABLE).flag();
    }

    private Message question(Call call, StoredRegion region) {
        return question(call).put(region.name()).put(region.generation());
    }

    /** Does nothing: a remote worker polls a full ring. */
    @Override
    public void wakeWorker() {}

    @Override
    public String regionName(int generation) {
        String known = regionNames.get(generation);
        return known != null
                ? known
                : client.askBriefly(question(Call.REGION_NAME).put(generation)).orElse("of generation " + generation);
    }

    @Override
    public Naming endpointNames() {
        Map<Long, String> names = new HashMap<>();
        return id -> {
            String known = names.get(id);
            if (known == null) {
                known = client.ask(question(Call.ENDPOINT_NAME).put(id)).text();
                if (names.size() == MAX_REMEMBERED_NAMES) {
                    names.clear();
                }
                names.put(id, known);
            }
            return known;
        };
    }

    @Override
    public BatchSink open(String endpoint, boolean unnamed) throws IOException {
        Names.check("endpoint", endpoint);
        return RemoteBatchSink.open(
                backend.uplink,
                new BatchFrames.Open(name, identity, endpoint, unnamed, Boot.process(), Token.randomId(), false));
    }

    @Override
    public void dropEndpoint(String endpoint, boolean force, Duration timeout) throws IOException, TimeoutException {
        client.change(
                question(Call.DROP_ENDPOINT).put(orTarget(endpoint)).put(force),
                timeout,
                "rdmo status shows whether endpoint " + endpoint + " is gone");
    }

    @Override
    public void pause(@Nullable String endpoint, Duration timeout) throws IOException, TimeoutException {
        client.change(question(Call.PAUSE).put(orTarget(endpoint)), timeout, ControlClient.REPEATABLE);
    }

    @Override
    public boolean resume(@Nullable String endpoint) throws IOException {
        return client.change(question(Call.RESUME).put(orTarget(endpoint)), ControlClient.REPEATABLE)
                .flag();
    }

    @Override
    public Optional<String> resumeAsOperator() throws IOException {
        Message answer =
                client.change(question(Call.RESUME_AS_OPERATOR), "rdmo status says whether it is still paused");
        return Optional.of(answer.text()).filter(why -> !why.isEmpty());
    }

    @Override
    public Optional<String> obstacle() throws IOException {
        return Optional.of(client.ask(question(Call.OBSTACLE).put("")).text()).filter(why -> !why.isEmpty());
    }

    @Override
    public List<String> endpoints() throws IOException {
        return client.ask(question(Call.ENDPOINTS)).list(Message::text);
    }

    @Override
    public TargetStatus status() throws IOException {
        return StatusAnswer.read(client.ask(question(Call.STATUS)), client.worker);
    }

    private static String orTarget(@Nullable String endpoint) {
        return endpoint == null ? "" : Names.check("endpoint", endpoint);
    }
}
