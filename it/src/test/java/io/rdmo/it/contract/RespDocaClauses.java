package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Status;
import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.DocaVector;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.testing.RespClient;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@link DocaClauses} for a Redis client. */
abstract class RespDocaClauses extends RespClauses {
    private static final int WINDOW_BYTES = 1024;

    RespDocaClauses(Deployment deployment) {
        super(deployment);
    }

    @ParameterizedTest
    @MethodSource("io.rdmo.it.contract.DocaClauses#vectors")
    void memoryEndsAsDocaLeftIt(DocaVector vector) {
        client.send(encode(new Call.Scatter(vector.init()), List.of())
                + vector.calls().stream().map(call -> encode(call, List.of())).collect(Collectors.joining()));
        assertThat(client.read(1 + vector.calls().size()))
                .allMatch(answer -> answer instanceof Long || answer.equals("+OK"));
        flush();

        for (int number = 1; number <= vector.regions().size(); number++) {
            byte[] expected =
                    HexFormat.of().parseHex(vector.regions().get(number - 1).expectedHex());
            assertThat(bytes((String) call("RDMO.READ ~/" + region(number), base(number), WINDOW_BYTES)))
                    .as("region %d", number)
                    .isEqualTo(Arrays.copyOf(expected, WINDOW_BYTES));
        }
    }

    private static String region(int number) {
        return number == 1 ? "words" : "data";
    }

    private static long base(int number) {
        return (long) number * WINDOW_BYTES;
    }

    private String encode(Call call, List<Object> options) {
        return switch (call) {
            case Call.Fenced fenced -> encode(fenced.call(), List.of("--fence"));
            case Call.Flush _ -> RespClient.command(expand("RDMO.FLUSH @"));
            case Call.Append append -> {
                AppendOperands at = append.pointer();
                Stream<Object> operands = Stream.of(
                        region(at.pointerRegion()),
                        base(at.pointerRegion()) + at.pointerOffset(),
                        region(at.dataRegion()),
                        append.payload(),
                        "--slice",
                        base(at.dataRegion()),
                        at.capacity());
                yield RespClient.command(
                        expand("RDMO.APPEND @ *"),
                        Stream.concat(operands, options.stream()).toArray());
            }
            case Call.Scatter scatter -> {
                Stream<Object> operands = scatter.entries().stream()
                        .flatMap(entry -> Stream.of(
                                region(entry.region()), base(entry.region()) + entry.offset(), entry.payload()));
                yield RespClient.command(
                        expand("RDMO.SCATTER @ *"),
                        Stream.concat(operands, options.stream()).toArray());
            }
            default -> throw new IllegalArgumentException("DOCA has no " + call);
        };
    }

    @Test
    void anAppendToARegionThatIsDroppedBeforeItRunsFailsTheFlushAndLeavesNoHole() {
        target.create("gone", 64);
        target.pause(PATIENCE);
        write("APPEND", "words 0 data ab");
        long refused = write("APPEND", "words 0 gone xx");
        long scatter = write("SCATTER", "data 100 ab data 102 cd gone 0 ef");
        write("APPEND", "words 0 data cd");
        target.dropRegion("gone", PATIENCE);
        target.resume();
        assertFlushRefuses(refused, Status.UNKNOWN_REGION, 1 + scatter - refused);
        assertThat(appended()).isEqualTo("abcd");
        assertThat(dataAt(100, 4)).isEqualTo("\0\0\0\0");
    }

    @Test
    void anAppendPastTheEndNeitherHangsTheNextFenceNorMovesThePointer() {
        write("APPEND", "words 0 data abcdef --slice 0 8");
        assertFlushRefuses(write("APPEND", "words 0 data xxx --slice 0 8"), Status.REGION_FULL, 1);
        write("APPEND", "words 0 data gh --slice 0 8 --fence --flush");
        assertThat(dataAt(0, 9)).isEqualTo("abcdefgh\0");
    }

    @Test
    void aPointerOutsideItsRegionIsRejected() {
        assertRejects(Status.OUT_OF_BOUNDS, "RDMO.APPEND @ * words 4096 data x");
        assertRejects(Status.OUT_OF_BOUNDS, "RDMO.APPEND @ * words -8 data x");
        write("APPEND", "words 4088 data last --flush");
        assertThat(ownedWords.counter(4088)).isEqualTo(4);
    }

    @Test
    void aScatterOntoACachedPointerIsNotOverwrittenByTheCache() {
        client.send(RespClient.command(expand("RDMO.APPEND @ 1 words 0 data abcd"))
                + RespClient.command(expand("RDMO.SCATTER @ 2 words 0"), word(1), "--flush"));
        assertThat(client.read(2)).containsExactly(1L, 2L);
        assertThat(appended()).isEqualTo("a");
    }

    @Test
    void anUnawaitedFlushThenAFencedAppendThenAnAppendLoseNothing() {
        target.pause(PATIENCE);
        write("APPEND", "words 0 data ab");
        RespClient flusher = connect();
        flusher.send(RespClient.command(expand("RDMO.FLUSH @")));
        write("APPEND", "words 0 data cd --fence");
        write("APPEND", "words 0 data ef");
        assertThat(appended()).isEmpty();
        target.resume();
        flush();
        assertThat(flusher.read()).isEqualTo("+OK");
        assertThat(appended()).isEqualTo("abcdef");
    }
}
