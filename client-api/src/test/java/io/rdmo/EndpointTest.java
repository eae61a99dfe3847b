package io.rdmo;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EndpointTest extends Fixture {
    @Test
    void unnamedEndpointsEachGetANameOfTheirOwn() {
        assertThat(Stream.generate(target::endpoint).limit(3).map(Endpoint::name))
                .doesNotHaveDuplicates()
                .allMatch(name -> name.matches("unnamed-[0-9a-f]{16}"));
    }

    @Test
    void aClosedEndpointOrBatchSaysSo() {
        Batch batch = out.batch();
        batch.close();
        batch.close();
        assertThatIllegalStateException()
                .isThrownBy(() -> batch.append(tail, bytes("a")))
                .withMessage("the batch of endpoint sensor is closed");
        out.close();
        out.close();

        List<Executable> calls = List.of(
                () -> out.append(tail, bytes("a")),
                () -> out.scatter(new Scatter()),
                () -> out.flush(PATIENCE),
                out::fence,
                out::startFlush,
                out::batch,
                out::sequence,
                out::checkpoint,
                batch::commit);
        for (Executable call : calls) {
            assertThat(assertThrows(IllegalStateException.class, call)).hasMessage("endpoint sensor is closed");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ".a", "-a", "..", "a/b", "a b", "a\n", "caf\u00e9", "a\0"})
    void aBadNameIsRefusedForEveryKindOfThing(String name) {
        Map<String, List<Executable>> calls = Map.of(
                "target", List.of(() -> rdmo.target(name)),
                "region",
                        List.of(
                                () -> target.create(name, 8),
                                () -> target.region(name),
                                () -> target.dropRegion(name, PATIENCE)),
                "endpoint",
                        List.of(
                                () -> target.endpoint(name),
                                () -> target.resume(name),
                                () -> target.dropEndpoint(name, PATIENCE)));

        calls.forEach((kind, each) -> each.forEach(call -> assertThat(
                        assertThrows(IllegalArgumentException.class, call))
                .hasMessageMatching("\"[ -~]*\" is not a valid " + kind + " name: use 1 to 64 characters from .*")));
        assertThat(rdmo.targets()).containsExactly("collector");
    }
}
