package io.rdmo.internal.link;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * The worker's end of a link to one remote region. The carrier's thread runs the jobs that other threads submit, one
 * after another, so a dead engine's last writes can never land after its successor's first writes.
 */
public final class Carrier {
    /** Runs on the carrier's thread. */
    @FunctionalInterface
    public interface Job {
        void run() throws IOException;
    }

    private final Link link;
    private final Rma rma;
    private final boolean isRing;
    private final boolean isVerbs;
    private final Queue<Job> jobs = new ConcurrentLinkedQueue<>();
    private volatile @Nullable IOException loss;
    private int unanswered;

    public Carrier(Link link, RegionShape region, long remoteAddress, long key) {
        this.link = link;
        isVerbs = link.adapter().provider().isVerbs();
        rma = new Rma(link, remoteAddress, key, isVerbs);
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

    /** How many RMA operations have been started, plus frames of words sent. Any thread may call it. */
    public long operations() {
        return rma.operations();
    }

    /** Runs one job, or else sleeps until a job is submitted, for up to a tick. */
    public void work() throws IOException {
        Job job = jobs.poll();
        if (job != null) {
            job.run();
        } else {
            listen();
        }
    }

    private void listen() throws IOException {
        rma.await();
        for (Frame frame = link.next(); frame != null; frame = link.next()) {
            if (frame.type() == MemoryFrames.FAILED) {
                throw new ForceFailed(frame.message().text());
            } else if (frame.type() != MemoryFrames.DONE || unanswered-- == 0) {
                throw frame.unexpected();
            }
        }
    }

    /** Performs the transfers, and returns once all are delivered. */
    void carry(Transfers transfers) throws IOException {
        if (!write(transfers)) {
            rma.finish();
            return;
        }
        if (transfers.words.size > 0) {
            publish(transfers.words);
        }
        if (transfers.force) {
            link.begin(MemoryFrames.FORCE, 0, 0);
            unanswered++;
        }
        fetch(transfers);
        rma.finish();
        while (unanswered > 0) {
            listen();
        }
    }

    /** Returns false if the engine has ended and freed the source bytes. The next engine writes the group again. */
    private boolean write(Transfers transfers) throws IOException {
        Transfers.Pairs writes = transfers.writes;
        for (int i = 0; i < writes.size; i++) {
            try {
                rma.write(writes.first[i], transfers.sources[i], transfers.sourceOffsets[i], writes.second[i]);
            } catch (IllegalStateException e) {
                if (transfers.sources[i].scope().isAlive()) {
                    throw e;
                }
                return false;
            }
        }
        return true;
    }

    /** Only an RDMA device writes a word atomically. Otherwise the host's thread, which must run anyway, stores it. */
    private void publish(Transfers.Pairs words) throws IOException {
        if (isVerbs) {
            for (int i = 0; i < words.size; i++) {
                rma.writeWord(words.first[i], words.second[i]);
            }
            rma.finish();
            link.begin(MemoryFrames.WAKE, 0, 0);
            link.transmit();
            return;
        }
        long place = link.begin(MemoryFrames.STORE, 0, words.size * MemoryFrames.PAIR_BYTES);
        for (int i = 0; i < words.size; i++, place += MemoryFrames.PAIR_BYTES) {
            link.outgoing().set(I64, place, words.first[i]);
            link.outgoing().set(I64, place + Long.BYTES, words.second[i]);
        }
        rma.countOperation();
        unanswered++;
    }

    private void fetch(Transfers transfers) throws IOException {
        Transfers.Pairs fetches = transfers.fetches;
        rma.readWords(fetches.first, transfers.fetched, fetches.size);
        for (int i = 0; isRing && i < fetches.size; i++) {
            // The head is the only word that changes while it is read. Taking the lower of two readings means that a
            // torn reading can only make the head too low.
            if (fetches.first[i] == RingLayout.HEAD) {
                transfers.fetched[i] = Math.min(transfers.fetched[i], rma.readWord(RingLayout.HEAD));
            }
        }
    }

    /** Copies a range of the region. Call it only from a job. */
    public void read(long offset, MemorySegment into) throws IOException {
        rma.read(offset, into);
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
