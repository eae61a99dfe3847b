package io.rdmo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.testing.Cells;
import io.rdmo.testing.ClientSandbox;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemoTest {
    @RegisterExtension
    final ClientSandbox sandbox = new ClientSandbox();

    private Target target;
    private Path file;

    @BeforeEach
    void writeAMemo() {
        target = sandbox.open().target("t");
        file = sandbox.directory().resolve("targets/t/endpoints/e/memo");
        try (Endpoint out = target.endpointWithMemo("e", 8)) {
            out.memo().bytes().set(ValueLayout.JAVA_LONG, 0, 7);
        }
    }

    private long memo(int bytes) {
        try (Endpoint out = target.endpointWithMemo("e", bytes)) {
            assertThat(out.memo().bytes().byteSize()).isEqualTo(bytes);
            return out.memo().bytes().get(ValueLayout.JAVA_LONG, 0);
        }
    }

    @Test
    void theNextWriterFindsItUnlessItAsksForAnotherSize() throws IOException {
        assertThat(memo(8)).isEqualTo(7);
        assertThat(HexFormat.of().formatHex(Files.readAllBytes(file)))
                .matches("52444d4f4d454d4f0100000000000000.{32}0{64}0700000000000000");
        assertThat(memo(16)).isZero();
    }

    @Test
    void aWriterWithNoMemoEndsIt() {
        try (Endpoint plain = target.endpoint("e")) {
            assertThatThrownBy(plain::memo).hasMessageContaining("endpointWithMemo");
        }
        assertThat(memo(8)).isZero();
    }

    @Test
    void aSecondWriterThatIsRefusedLeavesItAlone() {
        try (Endpoint _ = target.endpointWithMemo("e", 8)) {
            assertThatThrownBy(() -> target.endpoint("e")).isInstanceOf(UnavailableException.class);
        }
        assertThat(memo(8)).isEqualTo(7);
    }

    @Test
    void aCopyIsNotTrusted() throws IOException {
        Files.move(Files.copy(file, sandbox.file("copy")), file, StandardCopyOption.ATOMIC_MOVE);
        assertThat(memo(8)).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 8, 16})
    void oneOfAnotherKindVersionOrInodeIsNotTrusted(int field) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        bytes[field] ^= 0x66;
        Files.write(file, bytes);
        assertThat(memo(8)).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, 0, (16 << 20) + 1})
    void aSizeOutOfRangeIsRefused(int bytes) {
        assertThatThrownBy(() -> target.endpointWithMemo("e", bytes)).hasMessageContaining("1 byte to 16 MiB");
    }

    @Test
    void aRebootThatNoCleanStopCameBeforeEndsItAndIsAPossibleLossUntilThatIsAcknowledged() throws IOException {
        try (Endpoint out = target.endpointWithMemo("e", 8);
                Batch batch = out.batch()) {
            assertThat(out.memo().possibleLoss()).isEmpty();
            batch.add(target.create("words", 8), 0, 1);
            batch.checkpoint(41);
            batch.commit();
        }
        Cells.set(file.resolveSibling("counters"), Cells.COUNTERS_BOOT, Cells.ANOTHER_BOOT);

        assertThat(memo(8)).isZero();
        assertThat(List.of(
                        Cells.get(file.resolveSibling("counters"), 640),
                        Cells.get(file.resolveSibling("counters"), 656)))
                .containsExactly(1L, 42L);
        target.endpoint("e").close();
        try (Endpoint out = target.endpointWithMemo("e", 8)) {
            assertThat(out.memo().possibleLoss()).hasValue(41);
            out.memo().acknowledgeLoss();
        }
        try (Endpoint out = target.endpointWithMemo("e", 8)) {
            assertThat(out.memo().possibleLoss()).isEmpty();
        }
    }

    @Test
    void inACopyEvenANewEndpointMayHaveLostRequests() throws Exception {
        Path copy = sandbox.file("restored");
        assertThat(new ProcessBuilder("cp", "-a", sandbox.directory().toString(), copy.toString())
                        .start()
                        .waitFor())
                .isZero();
        Target restored = sandbox.own(Rdmo.open(copy)).target("t");
        for (String name : List.of("e", "new", "newer")) {
            assertThat(restored.isCopy()).isTrue();
            assertThat(restored.hasEndpoint(name)).isEqualTo(name.equals("e"));
            try (Endpoint out = restored.endpointWithMemo(name, 8)) {
                assertThat(out.memo().possibleLoss()).hasValue(0);
            }
        }
        assertThat(Cells.get(copy.resolve("targets/t/control"), 416)).isOne();
        assertThat(target.isCopy()).isFalse();
    }
}
