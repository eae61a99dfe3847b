package io.rdmo.internal.remote;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.protocol.Call;
import io.rdmo.internal.protocol.Purpose;
import io.rdmo.internal.protocol.ReadRequest;
import io.rdmo.internal.protocol.RingFrames;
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
                        "DROP_READER",
                        "GRANT");
    }

    @Test
    void aQuestionStartsWithTheseBytes() {
        assertThat(HexFormat.of().formatHex(Call.READ.ask("t", 9).toArray()))
                .isEqualTo("0600000000000000" + "0100000074" + "0900000000000000");
    }

    @Test
    void purposesKeepTheirNumbers() {
        assertThat(Purpose.values()).startsWith(Purpose.CALLS, Purpose.BATCHES, Purpose.MEMORY, Purpose.READS);
    }

    @Test
    void aFrameHasRoomForTheLargestBatch() {
        assertThat(Frame.MAX_BODY_BYTES).isEqualTo(Limits.BATCH_BYTES + 64);
    }

    @Test
    void theMessagesOfReadsHaveTheseBytes() {
        ReadRequest word = new ReadRequest.Word(new ReadRequest.Named("r", 1), 8, 3, 4);
        assertThat(HexFormat.of().formatHex(word.putIn(new Message()).toArray()))
                .isEqualTo("0200000000000000" + "0100000072" + "0100000000000000" + "0800000000000000"
                        + "0300000000000000" + "0400000000000000");
        assertThat(HexFormat.of()
                        .formatHex(new RingFrames.Header(2, 8, 16, 5).toBuffer().array()))
                .isEqualTo("02000000" + "08000000" + "1000000000000000" + "0500000000000000");
        assertThat(HexFormat.of()
                        .formatHex(new RingFrames.Progress(1, 2, 3, 4, 5)
                                .putIn(RingFrames.buffer(40))
                                .array()))
                .isEqualTo("0100000000000000" + "0200000000000000" + "0300000000000000" + "0400000000000000"
                        + "0500000000000000");
    }
}
