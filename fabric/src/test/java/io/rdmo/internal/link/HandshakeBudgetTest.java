package io.rdmo.internal.link;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

class HandshakeBudgetTest {
    private static final long MILLISECOND = 1_000_000;
    private static final int MILLISECONDS = 100_000;

    private final HandshakeBudget budget = new HandshakeBudget(0);

    /** Tries a handshake of a millisecond in every millisecond, and returns the share that was allowed. */
    private double flood(IntFunction<String> address) {
        int allowed = 0;
        for (int turn = 0; turn < MILLISECONDS; turn++) {
            InetAddress from = InetAddress.ofLiteral(address.apply(turn));
            if (budget.allows(from, turn * MILLISECOND)) {
                budget.charge(from, MILLISECOND, 0, turn * MILLISECOND);
                allowed++;
            }
        }
        return (double) allowed / MILLISECONDS;
    }

    @Test
    void oneHostGetsATenthOfACoreWhateverItsIpv6AddressAndBarsNoOther() {
        assertThat(flood(turn -> "2001:db8::" + turn % 9999)).isBetween(0.1, 0.12);
        assertThat(budget.allows(InetAddress.ofLiteral("2001:db8:1::1"), MILLISECONDS * MILLISECOND))
                .isTrue();
    }

    @Test
    void allHostsTogetherGetAQuarterOfACore() {
        assertThat(flood(turn -> "10.0." + turn / 256 % 256 + "." + turn % 256)).isBetween(0.25, 0.28);
    }

    @Test
    void oneHostHoldsFiftyPlacesOnAverageHoweverLittleItsHandshakesCost() {
        InetAddress from = InetAddress.ofLiteral("10.0.0.1");
        long heldMillis = 0;
        for (int turn = 0; turn < MILLISECONDS; turn++) {
            if (budget.allows(from, turn * MILLISECOND)) {
                budget.charge(from, 1, 2000 * MILLISECOND, turn * MILLISECOND);
                heldMillis += 2000;
            }
        }
        assertThat(heldMillis / MILLISECONDS).isBetween(50L, 56L);
    }
}
