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

    /** Holding a place that cannot be evicted costs this fraction of the time, so one address holds 50 on average. */
    private static final int SHARE_OF_A_PLACE = 500;

    /** When each address will have paid for what it has wasted. */
    private final Map<String, Long> paidAt = new HashMap<>();

    private long allPaidAt;

    HandshakeBudget(long now) {
        allPaidAt = now;
    }

    boolean allows(InetAddress address, long now) {
        return allPaidAt - now < BURST_NANOS && paidAt.getOrDefault(host(address), now) - now < BURST_NANOS;
    }

    /** Charges for a handshake's processor time, or for the time that it held its place if that comes to more. */
    void charge(InetAddress address, long spentNanos, long heldNanos, long now) {
        long wastedNanos = Math.max(spentNanos, heldNanos / SHARE_OF_A_PLACE);
        allPaidAt = now + Math.max(0, allPaidAt - now) + SHARE_OF_ALL * wastedNanos;
        String key = host(address);
        if (paidAt.size() < MAX_ADDRESSES || paidAt.containsKey(key)) {
            paidAt.put(key, now + Math.max(0, paidAt.getOrDefault(key, now) - now) + SHARE_OF_ONE * wastedNanos);
        }
    }

    void forgetPaid(long now) {
        paidAt.values().removeIf(at -> at - now <= 0);
    }

    static String host(InetAddress address) {
        byte[] bytes = address.getAddress();
        return HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, PREFIX_BYTES));
    }
}
