package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.testing.Needs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The unit, with its paths moved under the test's directory. No systemd runs it. */
@Tag("build")
class SystemdTest extends ShellTest {
    private Path unit;

    @BeforeEach
    void install() throws IOException, InterruptedException {
        shell.quietly("mkdir -p opt/rdmo && tar -xzf \"$('" + Shell.CHECKOUT + "/bin/dist' .)\""
                + " --strip-components=1 -C opt/rdmo");
        String text = Files.readString(scratch.resolve("opt/rdmo/deploy/rdmo.service"));
        unit = Files.writeString(
                scratch.resolve("rdmo.service"), text.replaceAll("=/(opt|var)/", "=" + scratch + "/$1/"));
    }

    @Test
    void systemdFindsNothingWrongWithIt() throws Exception {
        Needs.requireWrapper(List.of("sh", "-c", "hash systemd-analyze"), "systemd-analyze");
        String verify = "systemd-analyze verify --man=no --recursive-errors=no ./rdmo.service";

        assertThat(shell.quietly(verify)).isEmpty();

        Files.writeString(unit, Files.readString(unit).replace("LimitMEMLOCK", "LimitMLOCK"));
        assertThat(shell.start(verify + " || true").expect(0).err()).contains("LimitMLOCK");
    }

    @Test
    void itsCommandServesAnotherUserOfItsGroupAndEndsAsTheUnitExpects() throws Exception {
        Needs.requireWrapper(List.of("setpriv", "--reuid=61001"), "root, and setpriv");
        String state = "var/lib/" + setting("StateDirectory");
        String cache = "var/cache/" + setting("CacheDirectory");
        shell.quietly("chmod 755 . && install -d -o 61001 -g 61001 -m " + setting("StateDirectoryMode") + " " + state
                + " && install -d -o 61001 " + cache);
        String service = "exec setpriv --reuid=61001 --regid=61001 --clear-groups --no-new-privs env "
                + setting("Environment") + " ";

        Shell.Job worker = shell.start(service + setting("ExecStart")).awaitLog("ready");
        String read = shell.quietly("""
                set -e
                client() { setpriv --reuid=61002 --regid=61002 --groups=61001 opt/rdmo/bin/rdmo --dir %s "$@"; }
                client region create events --size 4k --ring >/dev/null
                echo hello | client push events >/dev/null
                client tail events
                """.formatted(state));
        shell.signal("TERM", worker);

        assertThat(read).isEqualTo("hello\n");
        worker.expect(0);
        assertThat(scratch.resolve(cache)).isDirectoryContaining("glob:**.aot");
        shell.start(service + "RDMO_THREADS=0 " + setting("ExecStart"))
                .expect(Integer.parseInt(setting("RestartPreventExitStatus")));
    }

    @Test
    void aWorkerWhoseAddressIsNotUpYetIsStartedAgainWithoutEnd() throws Exception {
        Needs.requireWrapper(List.of("unshare", "--net", "/sbin/ip", "-V"), "root, unshare and ip");
        shell.quietly("head -c 32 /dev/urandom | base64 >token");
        String service = "exec unshare --net sh -c '/sbin/ip link set lo up && exec \"$@\"' -" + " env RDMO_CACHE=off ";

        // A network of its own has no address but loopback's, and no name server.
        for (String late : List.of(
                "RDMO_TOKEN_FILE=token RDMO_LISTEN=10.0.0.5:7300",
                "RDMO_TOKEN_FILE=token RDMO_LISTEN=dpu.invalid:7300",
                "RDMO_HTTP=dpu.invalid:1")) {
            shell.start(service + late + " " + setting("ExecStart")).expect(3);
        }

        assertThat(setting("RestartPreventExitStatus")).isEqualTo("2");
        assertThat(setting("Restart")).isEqualTo("on-failure");
        assertThat(setting("StartLimitIntervalSec")).isEqualTo("0");
    }

    private String setting(String name) throws IOException {
        return Files.readAllLines(unit).stream()
                .filter(line -> line.startsWith(name + "="))
                .findFirst()
                .orElseThrow()
                .substring(name.length() + 1);
    }
}
