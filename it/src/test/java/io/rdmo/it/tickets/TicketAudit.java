package io.rdmo.it.tickets;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.Target;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.Map;

/** Checks the {@link Receipts} of takers that have finished against each other, and against the target's memory. */
public final class TicketAudit {
    private final Region claims;
    private final MemorySegment stubs;
    private final long counter;
    private final BitSet given = new BitSet();
    private final Map<Ask, Long> sent = new EnumMap<>(Ask.class);
    private long inherited;

    private TicketAudit(Target target) {
        Region tickets = target.region(TicketTaker.REGION);
        claims = target.region(Ask.CLAIMS_REGION);
        stubs = TicketTaker.stubs(tickets).bytes();
        counter = tickets.counter(Ask.COUNTER_OFFSET);
    }

    /**
     * Requires one true result of every request, but for one that each death may have caught in a taker's hand.
     *
     * @param deaths how often each taker was killed
     */
    public static TicketAudit require(Target target, Path folder, int... deaths) {
        TicketAudit audit = new TicketAudit(target);
        for (int taker = 0; taker < deaths.length; taker++) {
            try (Endpoint endpoint = target.endpoint(TicketTaker.endpoint(taker));
                    Receipts receipts = new Receipts(folder, taker)) {
                assertThat(endpoint.uncollectedResults()).isEmpty();
                // The last request is the flush.
                audit.check(taker, receipts, endpoint.sequence() - 1, deaths[taker]);
            }
        }
        assertThat(audit.counter).as("tickets given").isEqualTo(audit.sent.get(Ask.TICKET));
        assertThat(audit.stubs.byteSize() / Long.BYTES).as("stubs").isEqualTo(audit.sent.get(Ask.STUB));
        return audit;
    }

    private void check(int taker, Receipts receipts, long requests, int deaths) {
        inherited += receipts.inherited();
        int inHand = 0;
        long lastTicket = -1;
        for (long sequence = 1; sequence <= requests; sequence++) {
            Ask ask = Ask.of(sequence);
            sent.merge(ask, 1L, Long::sum);
            long value = receipts.get(sequence);
            if (value == Receipts.IN_HAND) {
                inHand++;
            } else if (value == Receipts.MISSING || !isTrue(taker, sequence, value, lastTicket)) {
                throw new AssertionError("%s %d of taker %d has %s"
                        .formatted(ask, sequence, taker, value < 0 ? "no result" : "the wrong result " + value));
            } else if (ask == Ask.TICKET) {
                given.set(Math.toIntExact(value));
                lastTicket = value;
            }
        }
        assertThat(inHand).as("results that died with taker %d", taker).isLessThanOrEqualTo(deaths);
    }

    private boolean isTrue(int taker, long sequence, long value, long lastTicket) {
        return switch (Ask.of(sequence)) {
            case TICKET -> value > lastTicket && value < counter && !given.get(Math.toIntExact(value));
            case STUB -> stubs.get(JAVA_LONG, value) == Ask.stub(taker, sequence);
            case CLAIM ->
                value != Ask.mark(taker)
                        && claims.counter(Ask.slotOffset(sequence)) == (value == 0 ? Ask.mark(taker) : value);
        };
    }

    /** How many results passed from a dead writer to the next. */
    public long inherited() {
        return inherited;
    }

    /** How many steps the region of claims has grown by. */
    public long growths() {
        return claims.size() / TicketTaker.GROWTH_BYTES - 1;
    }

    @Override
    public String toString() {
        return "results %s, %d inherited, %d growths".formatted(sent, inherited, growths());
    }
}
