package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.protocol.ReadRequest;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Names;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The connections on which clients read, and which of them holds each reader's place in a ring. Thread-safe. */
final class RemoteReaders {
    /** Long enough for a session to notice that its client has just exited. */
    private static final Duration CHANGEOVER = Duration.ofMillis(200);

    private record Place(long target, long generation, String reader) {}

    private record Holder(long ticket, String peer, Runnable evict) {}

    final Directory directory;
    final ExposedRegions exposedRegions;
    final Duration lease;
    private final Map<Place, Holder> holders = new HashMap<>();

    RemoteReaders(Directory directory, ExposedRegions exposedRegions, Duration lease) {
        this.directory = directory;
        this.exposedRegions = exposedRegions;
        this.lease = lease;
    }

    /**
     * Gives the place to a connection until the result is run. A reader that has reconnected first evicts its own
     * earlier connection, whose loss the worker may not have noticed.
     */
    synchronized Runnable take(long target, ReadRequest.Ring request, String peer, Runnable evict) throws IOException {
        String reader = request.reader().isEmpty() ? "" : Names.check("reader", request.reader());
        Place place = new Place(target, request.ring().generation(), reader);
        Deadline changeover = Deadline.after(CHANGEOVER);
        Deadline eviction = Deadline.after(lease);
        for (Holder holder = holders.get(place); holder != null; holder = holders.get(place)) {
            Deadline deadline = holder.ticket == request.ticket() ? eviction : changeover;
            if (deadline.hasPassed()) {
                String ring = "ring " + request.ring().name();
                throw new IOException((request.reader().isEmpty()
                                ? ring + " already has a reader"
                                : "reader " + request.reader() + " of " + ring + " is in use")
                        + " (the client at " + holder.peer + ")");
            } else if (holder.ticket == request.ticket()) {
                holder.evict.run();
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, deadline.leftNanos());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("the worker is stopping");
            }
        }
        holders.put(place, new Holder(request.ticket(), peer, evict));
        return () -> free(place);
    }

    private synchronized void free(Place place) {
        holders.remove(place);
        notifyAll();
    }
}
