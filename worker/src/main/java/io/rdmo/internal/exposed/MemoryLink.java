package io.rdmo.internal.exposed;

import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.MemoryKey;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.protocol.MemoryFrames;
import io.rdmo.internal.protocol.ReaderCall;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The worker's end of a link to one remote region. The link's thread runs the jobs that other threads submit, one
 * after another, so a dead engine's last writes can never land after its successor's first writes.
 */
public final class MemoryLink {
    /** Runs on the link's thread. */
    @FunctionalInterface
    public interface Job {
        void run() throws IOException;
    }

    /** How long an engine that has ended waits for a host to take its last writes, before it cuts the link. */
    private static final Duration RECALL = Duration.ofSeconds(1);

    private static final long RECALL_NAP_NANOS = TimeUnit.MICROSECONDS.toNanos(200);
    private static final long[] HEAD = {RingLayout.HEAD};

    private final Link link;
    private final MemoryAccess access;
    private final boolean isRing;
    private final Queue<Job> jobs = new ConcurrentLinkedQueue<>();
    private final long[] head = new long[1];
    private volatile @Nullable IOException loss;

    /** The list whose sources the link may be reading. It is set before the list's {@code isRecalled} is read. */
    private volatile @Nullable Transfers reading;

    public MemoryLink(Link link, RegionShape region, MemoryKey memory) {
        this.link = link;
        access = link.hasRma() ? new RmaAccess(link, memory) : new FramedAccess(link);
        isRing = region.kind() == RegionShape.Kind.RING;
    }

    /** Queues a job, from any thread. Once the link is lost, no job runs. */
    public void submit(Job job) {
        jobs.add(job);
        link.wake();
    }

    /** Makes an idle link check whether its host is still there. Any thread may call it. */
    public void wake() {
        link.wake();
    }

    /** The failure that ended the link and its jobs, or null. Any thread may call it. */
    public @Nullable IOException loss() {
        return loss;
    }

    public void lose(IOException cause) {
        loss = cause;
        link.wake();
    }

    /** How many writes, reads and frames of words have been started. Any thread may call it. */
    public long operations() {
        return access.operations();
    }

    /** Runs one job, or else sleeps until a job is submitted, for up to that long or a tick. */
    public void work(long sleepNanos) throws IOException {
        Job job = jobs.poll();
        if (job != null) {
            job.run();
        } else {
            access.await(sleepNanos);
        }
    }

    public boolean hasJobs() {
        return !jobs.isEmpty();
    }

    /** Performs the transfers, and returns once all are delivered. */
    void carry(Transfers transfers) throws IOException {
        if (!write(transfers)) {
            return;
        }
        if (transfers.words.size > 0) {
            access.publish(transfers.words);
        }
        if (transfers.force) {
            access.ask(MemoryFrames.FORCE, 0);
        }
        fetch(transfers);
        access.finish();
    }

    /** Returns false if the engine has ended and recalled the list. The next engine writes the group again. */
    private boolean write(Transfers transfers) throws IOException {
        reading = transfers;
        try {
            if (transfers.isRecalled) {
                return false;
            }
            Transfers.Pairs writes = transfers.writes;
            for (int i = 0; i < writes.size; i++) {
                access.write(writes.first[i], transfers.sources[i], transfers.sourceOffsets[i], writes.second[i]);
            }
            access.releaseSources();
            return true;
        } catch (IOException | RuntimeException | Error e) {
            link.endTransfers();
            throw e;
        } finally {
            reading = null;
        }
    }

    /** Returns once nothing reads the list's sources, or ever will. Any thread may call it. */
    void recall(Transfers transfers) {
        transfers.isRecalled = true;
        for (Deadline patience = Deadline.after(RECALL); transfers.equals(reading); ) {
            if (patience.hasPassed()) {
                link.cancel();
            }
            LockSupport.parkNanos(RECALL_NAP_NANOS);
        }
    }

    private void fetch(Transfers transfers) throws IOException {
        Transfers.Pairs fetches = transfers.fetches;
        access.readWords(fetches.first, transfers.fetched, fetches.size);
        for (int i = 0; isRing && link.hasRma() && i < fetches.size; i++) {
            // The head is the only word that changes while RMA reads it. Taking the lower of two readings means that a
            // torn reading can only make the head too low.
            if (fetches.first[i] == RingLayout.HEAD) {
                access.readWords(HEAD, head, 1);
                transfers.fetched[i] = Math.min(transfers.fetched[i], head[0]);
            }
        }
    }

    /** Copies a range of the region. Call it only from a job. */
    public void read(long offset, MemorySegment into) throws IOException {
        access.read(offset, into);
    }

    /** Returns the host's answer. Call it only from a job. */
    public Message call(ReaderCall call) throws IOException {
        return access.call(call);
    }

    /** Tells the host that the target is held, or no longer is. */
    public void sayHeld(boolean held) throws IOException {
        link.begin(held ? MemoryFrames.HELD : MemoryFrames.RESUMED, 0, 0);
        link.transmit();
    }

    /** Tells the host that its region is gone. */
    public void sayDropped() {
        link.begin(MemoryFrames.DROPPED, 0, 0);
        link.linger();
    }
}
