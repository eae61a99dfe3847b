package io.rdmo.internal.link;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.function.Consumer;

/**
 * The connections that have not proved themselves yet: at most 256, each for at most five seconds. Only the admission
 * thread uses them.
 *
 * <p>When all places are taken, a flood is best met by evicting, and a crowd of real clients by letting the rest wait in
 * the kernel's backlog. It is a crowd if someone has just been admitted.
 */
final class Strangers {
    /** Far fewer than {@link #MAX}, so that a flood cannot evict a connection before its greeting is read. */
    static final int ACCEPTS_PER_TURN = 32;

    private static final int MAX = 256;
    private static final long PATIENCE_NANOS = Duration.ofSeconds(5).toNanos();
    private static final long STALLED_NANOS = Duration.ofSeconds(2).toNanos();
    private static final Duration CROWD = Duration.ofMillis(500);

    /** Oldest first. */
    private final SequencedSet<Stranger> all = new LinkedHashSet<>();

    private final Map<String, Integer> placesByHost = new HashMap<>();
    private final HandshakeBudget budget = new HandshakeBudget(System.nanoTime());
    private final Challenge.Verifier verifier;
    private Deadline crowded = Deadline.after(Duration.ZERO);

    Strangers(Challenge.Verifier verifier) {
        this.verifier = verifier;
    }

    /** Whether a newcomer can be taken, given that every stranger was last listened to at that time. */
    boolean hasRoom(long listenedAt) {
        return all.size() < MAX || leastPromising(listenedAt).isPresent();
    }

    void add(SocketChannel channel, Selector selector, long listenedAt) {
        if (all.size() >= MAX) {
            dismiss(leastPromising(listenedAt).orElseThrow());
        }
        try {
            Connection connection = new Connection(channel);
            Stranger stranger = new Stranger(connection, verifier);
            channel.register(selector, SelectionKey.OP_READ, stranger);
            all.add(stranger);
            placesByHost.merge(stranger.host, 1, Integer::sum);
        } catch (IOException resetAlready) {
            Connection.close(channel);
        }
    }

    /**
     * Of those at the earliest stage, the oldest from the host that has the most places, so that one host's flood does not
     * evict a distant client. One that has cost a TLS handshake is given time to finish it.
     */
    private Optional<Stranger> leastPromising(long listenedAt) {
        boolean isFlood = crowded.hasPassed();
        return all.stream()
                .limit(MAX - 2 * ACCEPTS_PER_TURN)
                .filter(stranger -> listenedAt - stranger.advancedAtNanos > STALLED_NANOS
                        || (isFlood && stranger.stage() != Stranger.Stage.TLS))
                .min(Comparator.comparing(Stranger::stage)
                        .thenComparingInt(stranger -> -placesByHost.getOrDefault(stranger.host, 0)));
    }

    /** Serves a stranger whose socket is ready, and returns whether it is now admitted. */
    boolean hear(Stranger stranger, SelectionKey key, AdmissionPolicy policy, Consumer<String> denials) {
        if (stranger.isAboutToCost() && !budget.allows(stranger.address, System.nanoTime())) {
            deny(stranger, denials, "too many TLS handshakes have failed lately");
            return false;
        }
        try {
            advance(stranger, policy);
            if (stranger.stage() == Stranger.Stage.ADMITTED) {
                key.cancel();
                remove(stranger);
                crowded = Deadline.after(CROWD);
                return true;
            }
            key.interestOps(stranger.connection.hasUnsent() ? SelectionKey.OP_WRITE : SelectionKey.OP_READ);
        } catch (Denied e) {
            deny(stranger, denials, String.valueOf(e.getMessage()));
        } catch (IOException e) {
            dismiss(stranger);
        } catch (RuntimeException e) {
            // Whatever a stranger sends, the port must stay open for the others.
            deny(stranger, denials, "its handshake has failed: " + Message.printable(e.toString(), 300));
        }
        return false;
    }

    private static void advance(Stranger stranger, AdmissionPolicy policy) throws IOException {
        boolean costs = stranger.isAboutToCost() || stranger.stage() == Stranger.Stage.TLS;
        long before = costs ? processorNanos() : 0;
        Stranger.Stage stage = stranger.stage();
        try {
            stranger.advance(policy);
        } finally {
            stranger.spentNanos += costs ? processorNanos() - before : 0;
            // Only progress counts, so that a trickle of bytes does not keep a place.
            if (stranger.stage() != stage) {
                stranger.advancedAtNanos = System.nanoTime();
            }
        }
    }

    private static long processorNanos() {
        long nanos = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        return nanos < 0 ? System.nanoTime() : nanos;
    }

    long nanosUntilOverdue() {
        return all.isEmpty() ? Long.MAX_VALUE : PATIENCE_NANOS - (System.nanoTime() - all.getFirst().cameAtNanos);
    }

    void dismissOverdue(long listenedAt) {
        while (!all.isEmpty() && listenedAt - all.getFirst().cameAtNanos > PATIENCE_NANOS) {
            dismiss(all.getFirst());
        }
        budget.forgetPaid(listenedAt);
    }

    void dismissAll() {
        List.copyOf(all).forEach(this::dismiss);
    }

    private void deny(Stranger stranger, Consumer<String> denials, String why) {
        denials.accept(stranger.address.getHostAddress() + ": " + why);
        dismiss(stranger);
    }

    private void dismiss(Stranger stranger) {
        remove(stranger);
        stranger.connection.close();
        if (stranger.spentNanos > 0) {
            long now = System.nanoTime();
            long heldNanos = stranger.stage() == Stranger.Stage.TLS ? now - stranger.advancedAtNanos : 0;
            budget.charge(stranger.address, stranger.spentNanos, Math.min(heldNanos, STALLED_NANOS), now);
        }
    }

    private void remove(Stranger stranger) {
        all.remove(stranger);
        placesByHost.computeIfPresent(stranger.host, (_, places) -> places == 1 ? null : places - 1);
    }
}
