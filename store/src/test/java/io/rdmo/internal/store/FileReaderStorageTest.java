package io.rdmo.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.os.LockFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FileReaderStorageTest {
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCreateThatWaitsForItsLockWritesNothingWhereTheRingsFileWas(boolean isReplaced, @TempDir Path folder)
            throws IOException {
        Path file = Files.write(folder.resolve("ring"), new byte[520]);
        StoredRegion region = new StoredRegion("events", new RegionShape(7, 520, RegionShape.Kind.RING), file, true);
        RingHeader.makeOrAdopt(region, 0);
        FutureTask<Boolean> create = new FutureTask<>(() -> NamedReaders.create(region, "a", false));
        try (LockFile other = LockFile.open(file)) {
            assertThat(other.tryLock(RingLayout.TABLE_LOCK)).isTrue();
            Thread creator = Thread.ofPlatform().start(create);
            await().until(() -> creator.getState() == Thread.State.TIMED_WAITING);
            Files.move(file, folder.resolve("moved"));
            if (isReplaced) {
                Files.writeString(file, "another file");
            }
        }

        assertThatThrownBy(create::get).hasMessageContaining("removed, moved or replaced");
        if (isReplaced) {
            assertThat(file).hasContent("another file");
        } else {
            assertThat(file).doesNotExist();
        }
        assertThat(Files.readAllBytes(folder.resolve("moved"))[RingLayout.VERSION])
                .isOne();
    }
}
