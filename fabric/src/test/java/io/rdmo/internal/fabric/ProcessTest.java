package io.rdmo.internal.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProcessTest {
    @TempDir
    Path directory;

    private Process child;

    private void start(String job, Map<String, String> environment, String... flags) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-cp", System.getProperty("java.class.path")));
        for (String name : List.of("rdmo.libfabric", "rdmo.test.provider", "rdmo.test.address")) {
            if (System.getProperty(name) != null) {
                command.add("-D" + name + "=" + System.getProperty(name));
            }
        }
        command.addAll(List.of(flags));
        command.addAll(List.of(Child.class.getName(), job));
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("output").toFile());
        builder.environment().remove("IPATH_NO_BACKTRACE");
        builder.environment().remove("FI_MR_CACHE_MONITOR");
        builder.environment().putAll(environment);
        child = builder.start();
    }

    private String output() throws IOException {
        return Files.readString(directory.resolve("output"));
    }

    private String run(String job, Map<String, String> environment, String... flags) throws Exception {
        start(job, environment, flags);
        int status = child.waitFor();
        assertThat(status).as(output()).isZero();
        return output();
    }

    @AfterEach
    void endChild() throws InterruptedException {
        if (child != null) {
            child.destroyForcibly().waitFor();
        }
    }

    @Tag("slow")
    @Test
    void theJvmKeepsItsSignals() throws Exception {
        Needs.libfabric();
        String method = Child.class.getName() + "::first";
        start(
                "signals",
                Map.of(),
                "-XX:CompileCommand=quiet",
                "-XX:CompileCommand=dontinline," + method,
                "-XX:CompileCommand=BackgroundCompilation," + method + ",false");
        await().atMost(Network.PATIENCE).until(() -> output().contains("survived") || !child.isAlive());
        child.destroy();
        assertThat(child.waitFor()).as(output()).isEqualTo(128 + 15);
        assertThat(output().lines()).containsExactly("survived 5 after 200000", "hook ran");
    }

    @Tag("slow")
    @Test
    void aUsersSettingIsKeptAndTheRestAreDefaulted() throws Exception {
        Needs.libfabric();
        assertThat(run("environment", Map.of("FI_OFI_RXM_MSG_RX_SIZE", "96")).lines())
                .containsExactly("FI_OFI_RXM_MSG_RX_SIZE=96", "FI_MR_CACHE_MONITOR=disabled");
    }

    @Tag("slow")
    @Test
    void operationsAllocateNothingOnceWarm() throws Exception {
        Needs.libfabric();
        assertThat(run("allocation", Map.of())).contains("allocated 0 bytes");
    }

    @Test
    void aMissingLibrarySaysWhatToInstall() throws Exception {
        assertThat(run("environment", Map.of("RDMO_LIBFABRIC", "/absent/variable.so"), "-Drdmo.libfabric="))
                .contains(
                        "refused: cannot load libfabric from /absent/variable.so",
                        "From Debian 12 and Ubuntu 24.04, apt install libfabric1",
                        "Older releases package too old a one: there, conda create");
    }

    @Test
    void thePropertyGoesBeforeTheVariableAndAnotherLibraryIsRefused() throws Exception {
        assertThat(run("environment", Map.of("RDMO_LIBFABRIC", "/absent/variable.so"), "-Drdmo.libfabric=libm.so.6"))
                .contains("refused: cannot load libfabric from libm.so.6");
    }
}
