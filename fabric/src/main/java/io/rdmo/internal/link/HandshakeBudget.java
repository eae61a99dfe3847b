package io.rdmo.internal.link;

import java.net.InetAddress;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Limits the processor time of TLS handshakes that admit no one: to a tenth of a core for each address, and a quarter
 * for all, after a burst. A handshake that succeeds costs nothing here, so any number of clients can come at once. An
 * IPv6 host has a whole /64, which counts as one address. Times are those of {@link System#nanoTime}.
 */
final class HandshakeBudget {
    private static final int SHARE_OF_ONE = 10;
    private static final int SHARE_OF_ALL = 4;
    private static final long BURST_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final int MAX_ADDRESSES = 4096;
    private static final int PREFIX_BYTES = 8;

    /** When each address will have paid for what it has wasted. */
    private final Map<String, Long> paidAt = new HashMap<>();

    private long allPaidAt;

    HandshakeBudget(long now) {
        allPaidAt = now;
    }

    boolean allows(InetAddress address, long now) {
        return allPaidAt - now < BURST_NANOS && paidAt.getOrDefault(key(address), now) - now < BURST_NANOS;
    }

    void charge(InetAddress address, long wastedNanos, long now) {
        allPaidAt = now + Math.max(0, allPaidAt - now) + SHARE_OF_ALL * wastedNanos;
        String key = key(address);
        if (paidAt.size() < MAX_ADDRESSES || paidAt.containsKey(key)) {
            paidAt.put(key, now + Math.max(0, paidAt.getOrDefault(key, now) - now) + SHARE_OF_ONE * wastedNanos);
        }
    }

    void forgetPaid(long now) {
        paidAt.values().removeIf(at -> at - now <= 0);
    }

    private static String key(InetAddress address) {
        byte[] bytes = address.getAddress();
        return HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, PREFIX_BYTES));
    }
}
