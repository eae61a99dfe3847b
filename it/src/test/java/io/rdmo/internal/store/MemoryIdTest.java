package io.rdmo.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.os.FileHandle;
import io.rdmo.internal.os.FileIdentity;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Needs;
import io.rdmo.testing.WorkerSandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The id by which a worker knows an exposed file again. */
class MemoryIdTest {
    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    /** Changes a file in the given folder in several ways, and says after each whether it is the same memory. */
    public static void main(String[] arguments) throws IOException {
        Path file = Files.writeString(Path.of(arguments[1], "file"), "one");
        long id = ExposedBuffer.idOf(file);
        IO.println("born " + FileIdentity.of(file).birthNanos());
        Files.setLastModifiedTime(Files.writeString(file, "two"), FileTime.fromMillis(1));
        IO.println("written " + (ExposedBuffer.idOf(file) == id));
        Path renamed = Files.move(file, file.resolveSibling("renamed"));
        IO.println("renamed " + (ExposedBuffer.idOf(renamed) == id));
        Files.delete(renamed);
        IO.println("remade " + (ExposedBuffer.idOf(Files.writeString(file, "one")) == id));
    }

    @Tag("slow")
    @Test
    void withoutABirthTimeAFileStaysTheSameMemoryUntilItIsMadeAgain() throws Exception {
        String folder = Files.createDirectory(sandbox.file("ram")).toString();
        List<String> onRamfs =
                List.of("unshare", "-m", "sh", "-c", "mount -t ramfs none \"$0\" && exec \"$@\"", folder);
        Needs.requireWrapper(onRamfs, "the right to mount");

        Jvm jvm = Jvm.brief(sandbox, onRamfs, MemoryIdTest.class, folder);
        jvm.finish();

        assertThat(jvm.output().lines()).containsExactly("born 0", "written true", "renamed true", "remade false");
    }

    @Test
    void aHandleOutlivesAWriteAndDiffersForAFileThatIsMadeAgain() throws IOException {
        Path file = Files.createFile(sandbox.file("file"));
        Needs.require(FileHandle.of(file).isPresent(), "a file system with handles");
        byte[] handle = FileHandle.of(file).orElseThrow();

        assertThat(FileHandle.of(Files.writeString(file, "one"))).get().isEqualTo(handle);
        Files.delete(file);
        assertThat(FileHandle.of(Files.createFile(file))).get().isNotEqualTo(handle);
    }

    @Test
    void withABirthTimeTheIdIsTheOneThatTheFirstReleaseStored() throws IOException {
        Path file = Files.createFile(sandbox.file("file"));
        Needs.require(FileIdentity.of(file).birthNanos() != 0, "a file system with birth times");
        long born = Files.readAttributes(file, BasicFileAttributes.class)
                .creationTime()
                .to(TimeUnit.NANOSECONDS);
        long inode = (Long) Files.getAttribute(file, "unix:ino");
        long odd = 0x9E3779B97F4A7C15L;

        assertThat(ExposedBuffer.idOf(file)).isEqualTo((Long.rotateLeft(born * odd, 31) * odd + inode * 2) | 1);
    }
}
