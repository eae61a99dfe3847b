package io.rdmo.internal.fabric;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One reliable, connectionless libfabric endpoint: messages, and writes and reads of peers' registered memory. One
 * thread at a time uses an adapter and its objects; only {@link #wake} is for any thread. An adapter starts no thread.
 *
 * <h2>Operations</h2>
 *
 * A send, write or read that returns true has started. Its token comes back through {@link AdapterEvents} exactly once,
 * at the latest on a close. A call that returns false or throws has started nothing. False means "poll or
 * wait, then try again": a queue is full, or the connection is still being made. Operations may take effect and finish
 * in any order, so to order two, wait for the first. A write may tear a word. Nothing moves, not even a peer's write to
 * this side's memory, unless this side is in {@link #poll} or {@link #await}.
 *
 * <h2>Failures</h2>
 *
 * These failures were observed on tcp. An adapter has no timeouts, so the caller needs deadlines and heartbeats.
 *
 * <ul>
 *   <li>When a peer dies or closes, what is in flight to it fails. New operations then return false for as long as
 *       nothing listens at its address, just as while connecting. Sends that completed may have been lost.
 *   <li>A peer that stops polling or is cut off causes no failure. Operations to it keep their buffers and their slots
 *       in the queue that all peers share, so limit the operations in flight to each peer. Only closing the adapter
 *       fails them.
 *   <li>A bad key, a range out of bounds or a missing right changes no byte, but drops the connection, and so fails the
 *       connection's other operations. The error looks the same as a peer's death. The next operation reconnects. On
 *       verbs with libfabric 1.17, reconnecting may never succeed, so open another adapter.
 * </ul>
 *
 * <h2>Strangers</h2>
 *
 * Anyone who can reach the data port can send messages, inserted or not. The sender of a message is not known, since
 * providers take a peer's word for its address: a message must carry its own proof. Memory is guarded by its key alone;
 * see {@link AdapterLimits#secretKeys}. Nothing is encrypted.
 *
 * <p>Garbage and overlong messages are dropped. But libfabric has no limit on connections, and each costs a descriptor
 * until the stranger closes it. An unfinished message can hold a receive buffer just as long. On verbs, rxm also stores
 * without limit the messages that find no buffer, so <b>a stranger who speaks rxm can exhaust the memory</b>. On tcp,
 * such messages stay in the socket. Closing frees all these resources, except the descriptors of tcp connections that
 * never sent anything. On tcp, {@link ConnectionGuard} frees those descriptors too, and keeps strangers out.
 */
public final class Adapter implements AutoCloseable {
    /** The longest sleep when no file descriptor will signal the awaited event. */
    private static final long NAP_NANOS = 1_000_000;

    // The limits on the spans that stay registered.
    private static final int KEPT_SPANS = 64;
    private static final long KEPT_BYTES = 1L << 30;

    private final Libfabric library;
    private final ProviderInfo providerInfo;
    private final Arena arena;
    private final Port port;
    private final AdapterLimits limits;
    private final SpanCache spans;
    private final AdapterEvents events;
    private final Provider provider;
    private final int prefixBytes;
    private final TransmitPool transmits;
    private final ReceivePool receives;
    private final InFlight inFlight;
    private final Poster poster;
    private final CompletionQueue queue;
    private final Pieces onePiece = new Pieces(1);
    private final CompletionWaiter waiter;
    private boolean providerWasBusy;
    private boolean delivering;
    private boolean closed;

    /** Takes ownership of {@code providerInfo}, and frees it even if opening fails. */
    @SuppressWarnings("MustBeClosedChecker") // The adapter closes the arena.
    Adapter(ProviderInfo providerInfo, AdapterOptions options, SpanCache spans, AdapterEvents events)
            throws IOException {
        this.providerInfo = providerInfo;
        this.spans = spans;
        this.events = events;
        library = Libfabric.load();
        provider = providerInfo.provider();
        limits = providerInfo.limits(options);
        prefixBytes = providerInfo.prefixBytes();
        arena = Arena.ofShared();
        port = new Port(library, providerInfo);
        try {
            port.open(limits.operations() + limits.receiveBuffers());
            transmits = new TransmitPool(port, arena, options.transmitBuffers(), limits.messageBytes(), prefixBytes);
            receives = new ReceivePool(port, arena, limits.receiveBuffers(), limits.messageBytes(), prefixBytes);
            inFlight = new InFlight(arena, limits.operations());
            poster = new Poster(port.endpoint(), arena, limits.pieces());
            queue = new CompletionQueue(library, port, arena, inFlight, receives);
            library.check(receives.repost(poster), "fi_recvmsg");
            waiter = new CompletionWaiter(arena);
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            port.close();
            arena.close();
            library.freeInfo(providerInfo.info());
            throw e;
        }
    }

    /**
     * Loads libfabric if need be, and starts to listen.
     *
     * @throws IOException if the library is missing, no provider fits the options, or the provider fails
     */
    public static Adapter open(AdapterOptions options, AdapterEvents events) throws IOException {
        ProviderInfo providerInfo = new Discovery(Libfabric.load()).choose(options);
        return new Adapter(providerInfo, options, new SpanCache(KEPT_SPANS, KEPT_BYTES), events);
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the adapter is closed");
        }
    }

    public Provider provider() {
        return provider;
    }

    public AdapterLimits limits() {
        return limits;
    }

    /** What a peer must {@link #insert} to reach this adapter. */
    public byte[] address() {
        requireOpen();
        return port.address();
    }

    /**
     * Makes a peer known, without contacting it, until the adapter is closed.
     *
     * @throws FabricException if the bytes are not an address of this provider and IP version
     */
    public Peer insert(byte[] address) throws FabricException {
        requireOpen();
        return new Peer(port, port.insert(address));
    }

    /** Claims a transmit buffer to fill, use and close. Returns null if all buffers are claimed or in flight. */
    public @Nullable Buffer claim() {
        requireOpen();
        return transmits.claim();
    }

    /** How many times {@link #claim} would succeed now. */
    public int freeBuffers() {
        return transmits.free();
    }

    /** Counts the operations whose tokens have not come back. At {@link AdapterLimits#operations}, no more start. */
    public int queueLevel() {
        return inFlight.count();
    }

    /** How many messages the provider reported as too long for a buffer, or as cut short. */
    long droppedMessages() {
        return receives.dropped();
    }

    /**
     * Registers native memory, for one transfer or for as long as the caller likes. Inside a {@link CachedSpan} the
     * call is cheap; otherwise it calls the provider, and on an RDMA device pins the pages.
     */
    public Registration register(MemorySegment memory, Access access) throws FabricException {
        requireOpen();
        return spans.register(port, memory, access);
    }

    /** Lets {@link #register} share one registration among the operands inside a span that ask for this access. */
    public CachedSpan keep(MemorySegment span, Access access) {
        requireOpen();
        return spans.keep(span, access);
    }

    /** Creates an empty list with room for {@link AdapterLimits#pieces} pieces. */
    public Pieces newPieces() {
        return new Pieces(limits.pieces());
    }

    /** Starts to send a buffer's first {@code length} bytes, or returns false. The caller still closes the buffer. */
    public boolean send(Peer peer, Buffer buffer, int length, long token) throws FabricException {
        requireOpen();
        long to = peer.handle(port);
        long descriptor = buffer.descriptor(port);
        if (length < 1 || length > limits.messageBytes()) {
            throw new IllegalArgumentException("a message has 1 to " + limits.messageBytes() + " bytes, not " + length);
        }
        // Two sends cannot share the prefix, in which the provider writes.
        if (inFlight.isFull() || (prefixBytes > 0 && buffer.isInFlight())) {
            return false;
        }
        boolean inject = length <= limits.injectBytes();
        poster.local(buffer.bytes().address() - prefixBytes, (long) length + prefixBytes, descriptor);
        int result = poster.send(to, inFlight.nextContext(), inject ? Abi.FI_INJECT : 0);
        return started(result, "fi_sendmsg", token, inject ? null : buffer);
    }

    /** Starts to copy {@code length} bytes of the source to a peer's memory, or returns false. */
    public boolean write(
            Peer peer, Operand source, long sourceOffset, long remoteAddress, long key, long length, long token)
            throws FabricException {
        return write(peer, source, sourceOffset, onePiece.clear().add(remoteAddress, key, length), token);
    }

    /** Starts to copy consecutive bytes of the source to several places as one operation, or returns false. */
    public boolean write(Peer peer, Operand source, long sourceOffset, Pieces pieces, long token)
            throws FabricException {
        requireOpen();
        long to = peer.handle(port);
        describe(source, sourceOffset, pieces);
        return !inFlight.isFull()
                && started(poster.write(to, pieces, inFlight.nextContext()), "fi_writemsg", token, source);
    }

    /**
     * Starts to copy {@code length} bytes of a peer's memory to the destination, or returns false. The rest of the
     * destination is left as it is.
     *
     * @throws IndexOutOfBoundsException if the destination is too short, in which case nothing is read
     */
    public boolean read(
            Peer peer,
            Operand destination,
            long destinationOffset,
            long remoteAddress,
            long key,
            long length,
            long token)
            throws FabricException {
        requireOpen();
        long from = peer.handle(port);
        if (destination.bytes().isReadOnly()) {
            throw new IllegalArgumentException("cannot read into read-only memory");
        }
        describe(destination, destinationOffset, onePiece.clear().add(remoteAddress, key, length));
        return !inFlight.isFull()
                && started(poster.read(from, onePiece, inFlight.nextContext()), "fi_readmsg", token, destination);
    }

    private void describe(Operand operand, long offset, Pieces pieces) {
        long descriptor = operand.descriptor(port);
        if (pieces.count() == 0 || pieces.count() > limits.pieces() || pieces.bytes() > limits.transferBytes()) {
            throw new IllegalArgumentException(
                    "cannot move " + pieces.bytes() + " bytes in " + pieces.count() + " pieces within " + limits);
        }
        Objects.checkFromIndexSize(offset, pieces.bytes(), operand.bytes().byteSize());
        poster.local(operand.bytes().address() + offset, pieces.bytes(), descriptor);
    }

    private boolean started(int result, String action, long token, @Nullable Operand held) throws FabricException {
        providerWasBusy |= result == -Abi.FI_EAGAIN;
        if (result == -Abi.FI_EAGAIN) {
            return false;
        }
        library.check(result, action);
        inFlight.start(token, held);
        return true;
    }

    /**
     * Advances transfers and delivers a bounded number of events, without blocking.
     *
     * @return whether anything finished or arrived. Peers' writes and reads are served, but do not count.
     * @throws FabricException if the endpoint itself has failed
     */
    public boolean poll() throws FabricException {
        requireOutsideEvents();
        requireOpen();
        boolean worked = deliver();
        if (worked ? receives.isLow() : receives.hasUsed()) {
            library.check(receives.repost(poster), "fi_recvmsg");
            // A message that was waiting for a buffer completes at once, and the wait descriptor does not signal it.
            return worked || deliver();
        }
        return worked;
    }

    private boolean deliver() throws FabricException {
        delivering = true;
        try {
            return queue.deliver(events);
        } finally {
            delivering = false;
        }
    }

    /**
     * Polls until a poll finds work, the time is up or {@link #wake} is called, sleeping in between. Peers' writes and
     * reads are served meanwhile. If the provider was too busy for an operation since the last wait, this wait lasts a
     * millisecond at most, since no event says when to try again. An interrupt does not end the wait.
     *
     * @return whether anything finished or arrived
     */
    public boolean await(long timeoutNanos) throws FabricException {
        long start = System.nanoTime();
        long limit = providerWasBusy ? Math.min(timeoutNanos, NAP_NANOS) : timeoutNanos;
        providerWasBusy = false;
        while (!poll()) {
            long elapsed = System.nanoTime() - start;
            if (waiter.takeWake() || elapsed >= limit) {
                return false;
            }
            sleep(limit - elapsed);
        }
        return true;
    }

    private void sleep(long nanos) {
        int descriptor = port.waitDescriptor();
        int armed = descriptor < 0 ? -Abi.FI_EINVAL : queue.tryWait();
        if (armed == 0) {
            waiter.sleep(descriptor, nanos);
        } else if (armed != -Abi.FI_EAGAIN) {
            waiter.sleep(-1, Math.min(nanos, NAP_NANOS));
        }
    }

    /** Ends the current {@link #await}, or else the next that finds no work. Any thread may call it, at any time. */
    public void wake() {
        waiter.wake();
    }

    /**
     * Cuts every connection, and fails every operation in flight. Afterwards libfabric touches none of the memory that it
     * was given. Closing again does nothing.
     */
    @Override
    public void close() {
        requireOutsideEvents();
        if (closed) {
            return;
        }
        // The endpoint must be closed before its memory is freed.
        port.close();
        long[] abandoned = inFlight.abandon();
        closed = true;
        waiter.close();
        arena.close();
        library.freeInfo(providerInfo.info());
        fail(abandoned);
    }

    private void fail(long[] tokens) {
        FabricException cause = library.failure(Abi.FI_ECANCELED, "an operation cut off by closing", "");
        RuntimeException thrown = null;
        delivering = true;
        for (long token : tokens) {
            try {
                events.failed(token, cause);
            } catch (RuntimeException e) {
                // No later poll would deliver the other tokens.
                thrown = thrown == null ? e : thrown;
            }
        }
        delivering = false;
        if (thrown != null) {
            throw thrown;
        }
    }

    private void requireOutsideEvents() {
        if (delivering) {
            throw new IllegalStateException("an event's handler cannot poll, wait or close");
        }
    }
}
