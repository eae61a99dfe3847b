package io.rdmo.it.mishap;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.testing.Needs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** A mount namespace with a small disk and a boot id of its own. Its mounts end with it. */
final class Host implements AutoCloseable {
    private static final String BOOT_ID = "/proc/sys/kernel/random/boot_id";
    private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");

    private final Path scratch;
    private final Path disk;
    private final Process holder;

    Host(Path scratch) throws IOException, InterruptedException {
        List<String> unshare = List.of("unshare", IS_ROOT ? "-m" : "-rm");
        Needs.requireWrapper(unshare, "mount namespaces");
        this.scratch = scratch;
        disk = Files.createDirectory(scratch.resolve("disk"));
        holder = start(unshare, "mount -t tmpfs -o size=192m rdmo '" + disk + "' && echo mounted && exec cat");
        assertThat(holder.inputReader().readLine()).isEqualTo("mounted");
    }

    private static Process start(List<String> wrapper, String line) throws IOException {
        List<String> command = new ArrayList<>(wrapper);
        command.addAll(List.of("sh", "-ec", line));
        return new ProcessBuilder(command).redirectErrorStream(true).start();
    }

    /** Runs a command on this host, in place of itself. */
    List<String> wrapper() {
        List<String> nsenter = new ArrayList<>(List.of("nsenter", "-t", "" + holder.pid(), "-m"));
        if (!IS_ROOT) {
            nsenter.addAll(List.of("-U", "--preserve-credentials"));
        }
        return nsenter;
    }

    /** Runs a command in a container of this host that has its own boot id, as LXC's have. */
    List<String> container() throws IOException {
        List<String> wrapper = wrapper();
        wrapper.addAll(List.of("unshare", "-m", "sh", "-ec", mountNewBootId() + "; exec \"$@\"", "sh"));
        return wrapper;
    }

    /** Gives every process that starts from now on another boot id. */
    void changeBootId() throws IOException, InterruptedException {
        run(mountNewBootId());
    }

    private String mountNewBootId() throws IOException {
        Path id = Files.writeString(Files.createTempFile(scratch, "boot", ""), UUID.randomUUID() + "\n");
        return "mount --bind '" + id + "' " + BOOT_ID;
    }

    /** Runs a shell line on the disk, which must succeed. */
    void run(String line) throws IOException, InterruptedException {
        Process shell = start(wrapper(), "cd '" + disk + "'; " + line);
        String output = new String(shell.getInputStream().readAllBytes(), UTF_8);
        assertThat(shell.waitFor())
                .as("the status of %s, with %s", line, output)
                .isZero();
    }

    /** The path of a file on the disk, for this host's processes. */
    Path inside(String file) {
        return disk.resolve(file);
    }

    /** The path of a file on the disk, for the test's own process. */
    Path outside(String file) {
        return Path.of("/proc/" + holder.pid() + "/root" + inside(file));
    }

    @Override
    public void close() {
        holder.destroyForcibly().onExit().join();
    }
}
