package io.rdmo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.testing.ClientSandbox;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HexFormat;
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
}
