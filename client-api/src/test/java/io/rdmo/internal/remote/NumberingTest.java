package io.rdmo.internal.remote;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.link.Frame;
import io.rdmo.internal.request.Limits;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

/** A constant's place is its number on the wire, so a new one goes at the end. */
class NumberingTest {
    @Test
    void callsKeepTheirNumbers() {
        assertThat(Call.values())
                .extracting(Call::name)
                .startsWith(
                        "TARGETS",
                        "TARGET",
                        "CREATE",
                        "FIND",
                        "LIST",
                        "DROP_REGION",
                        "READ",
                        "REGION_NAME",
                        "ENDPOINT_NAME",
                        "DROP_ENDPOINT",
                        "PAUSE",
                        "RESUME",
                        "OBSTACLE",
                        "ENDPOINTS",
                        "STATUS",
                        "RESUME_AS_OPERATOR",
                        "DROP_TARGET",
                        "GROW",
"CREATE_READER",
"READERS",
"DROP_READER");
    }

    @Test
    void aQuestionStartsWithTheseBytes() {
        assertThat(HexFormat.of().formatHex(Call.READ.ask("t", 9).toArray()))
                .isEqualTo("0600000000000000" + "0100000074" + "0900000000000000");
    }

    @Test
    void purposesKeepTheirNumbers() {
        assertThat(Purpose.values()).startsWith(Purpose.CALLS, Purpose.BATCHES, Purpose.MEMORY);
    }

    @Test
    void aFrameHasRoomForTheLargestBatch() {
        assertThat(Frame.MAX_BODY_BYTES).isEqualTo(Limits.BATCH_BYTES + 64);
    }
}
