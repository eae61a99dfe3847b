package io.rdmo.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.cli.base.Exit;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UsageTest extends CommandTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "demo",
                "worker",
                "expose",
                "region",
                "region create",
                "region grow",
                "region list",
                "region drop",
                "endpoint",
                "endpoint drop",
                "send",
                "read",
                "push",
                "tail",
                "pause",
                "resume",
                "doctor",
                "status",
                "completion"
            })
    void everyCommandHasHelpWithAnExample(String command) {
        String help = done((command + " --help").split(" "));

        assertThat(help).contains("Example:\n  rdmo " + command, "--dir", "--target");
        assertThat(help.lines()).allMatch(line -> line.length() <= 80);
    }

    @Test
    void withNoCommandTheCommandsAreListedOnStandardError() {
        Result result = rdmo().expect(Exit.BAD_INPUT);

        assertThat(result.out()).isEmpty();
        assertThat(result.err()).contains("demo", "status", "Example:");
    }

    @Test
    void aMistypedCommandGetsASuggestion() {
        assertThat(rdmo("stauts").expect(Exit.BAD_INPUT).err()).contains("did you mean status");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--dir D --target t region create r --size 8",
                "region --dir D create --target t r --size 8",
                "--target t region create r --size 8 --dir D"
            })
    void theDirectoryAndTargetMayComeAnywhere(String line) {
        String other = scratch.resolve("other").toString();
        done(line.replace("D", other).split(" "));

        assertThat(done("region", "list", "--dir", other, "--target", "t")).contains("r  ");
        assertThat(directory()).doesNotExist();
    }

    @Test
    void withoutTheVariableTheDirectoryIsUnderHome() {
        Map<String, String> environment = Map.of("HOME", scratch.toString(), "RDMO_DIR", "");
        run(InputStream.nullInputStream(), false, environment, "region", "create", "r", "--size", "8")
                .expect(Exit.DONE);

        assertThat(scratch.resolve(".local/state/rdmo/targets/default")).isDirectory();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"read r", "region drop r", "endpoint drop e", "send", "push r", "tail r", "pause", "resume"})
    void aMistypedPlaceIsNamedAndNotMade(String command) {
        assertThat(rdmo(command.split(" ")).expect(Exit.BAD_INPUT).err()).contains(directory() + " does not exist");
        assertThat(directory()).doesNotExist();

        done("region", "create", "r", "--size", "8", "--target", "collector");
        assertThat(rdmo((command + " --target colector").split(" "))
                        .expect(Exit.BAD_INPUT)
                        .err())
                .contains("target colector does not exist", "has collector");
        assertThat(directory().resolve("targets").toFile().list()).containsExactly("collector");
    }

    @Test
    void listingsOfAPlaceThatHasNothingYetAreEmpty() {
        assertThat(done("region", "list")).isEmpty();
        assertThat(done("status", "--json")).contains("\"endpoints\":[]");
        assertThat(directory()).doesNotExist();

        done("region", "create", "r", "--size", "8", "--target", "collector");
        Result list = rdmo("region", "list", "--json").expect(Exit.DONE);
        assertThat(list.out()).isEmpty();
        assertThat(list.err()).contains("has collector");
        assertThat(done("status")).contains("no endpoints");
        assertThat(rdmo("status", "--target", "colector").expect(Exit.BAD_INPUT).err())
                .contains("has collector");
        assertThat(directory().resolve("targets").toFile().list()).containsExactly("collector");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "region create ../r --size 8",
                "region create r --size 0",
                "region create r --size -1",
                "region create r --size 9t",
                "region create r --size 8 --target ../t",
                "region create r --size 8 --ring",
                "region create r",
                "worker --threads 0",
                "worker --threads 65",
                "worker --threads many",
                "send --resume",
                "push r --endpoint ../e",
                "tail r --count -1",
                "tail r --timeout 5",
                "send --timeout 5",
                "status --dir="
            })
    void badUsageMakesNothing(String line) {
        Result result = rdmo(line.split(" ")).expect(Exit.BAD_INPUT);

        assertThat(result.out()).isEmpty();
        assertThat(result.err()).startsWith("rdmo: ");
        assertThat(scratch).isEmptyDirectory();
    }

    @ParameterizedTest
    @CsvSource({
        "worker --listen 0.0.0.0:0, head -c 32 /dev/urandom",
        "worker --listen 7300, is not an address",
        "worker --listen 127.0.0.1:0 --lease 1ms, from 100ms",
        "worker --listen 127.0.0.1:0 --provider udp, is not supported",
        "worker --listen 127.0.0.1:0 --fabric-address eth0, is not an IP address",
        "worker --listen 127.0.0.1:0 --fabric-address 0.0.0.0, not the wildcard",
        "worker --listen 127.0.0.1:0 --token-file /dev/null, is not a regular file",
        "worker --listen 127.0.0.1:0 --token-file no-such-token, cannot read the token file",
        "worker --listen 127.0.0.1:0 --token-file=, --token-file is empty",
        "worker --resp 6380, HOST:PORT or unix:PATH",
        "worker --resp 0.0.0.0:6380, --resp 0.0.0.0:6380 is off loopback",
        "worker --resp unix:s --token-file t, --token-file has no effect without --listen or --resp HOST:PORT",
        "worker --resp 127.0.0.1:0 --provider tcp, --provider has no effect without --listen",
        "worker --lease 5s, --lease has no effect without --listen",
        "worker --provider tcp, --provider has no effect without --listen",
        "worker --worker 127.0.0.1:0, a worker takes --listen",
        "demo --worker 127.0.0.1:0, leave --worker out",
        "demo --device lo, --device has no effect",
        "--token-file t status, --token-file has no effect without --worker",
        "region list --fabric-address 127.0.0.1, --fabric-address has no effect without --worker",
        "--dir d status --worker 127.0.0.1:0, give only one of them",
        "status --worker 127.0.0.1:0, no worker is at port 0",
        "status --worker tcp://127.0.0.1:0, is not an address",
        "expose r --file r --size 8, expose needs --worker"
    })
    void aMisusedOptionOfTheNetworkIsExplainedAndMakesNothing(String line, String explanation) {
        assertThat(rdmo(line.split(" ")).expect(Exit.BAD_INPUT).err()).contains(explanation);
        assertThat(scratch).isEmptyDirectory();
    }

    @Test
    void aFileIsNoDirectory() throws IOException {
        assertThat(rdmo("status", "--dir", file("")).expect(Exit.BAD_INPUT).err())
                .contains("is not a directory");
    }

    @Test
    void anArgumentThatStartsWithAnAtSignIsNotAFileOfArguments() throws IOException {
        assertThat(rdmo("@" + file("--help")).expect(Exit.BAD_INPUT).out()).isEmpty();
    }

    @Test
    void controlCodesInArgumentsAndPathsAreEscaped() throws IOException {
        String clear = "\033[2J\n";
        String escaped = "\\u001b[2J\\u000a";
        createLog("8");

        assertThat(rdmo("--" + clear).err()).contains(escaped);
        assertThat(rdmo("read", clear).err()).contains(escaped);
        assertThat(rdmo("send", clear).err()).contains(escaped);
        assertThat(rdmo("read", "log", "--dir", clear).err()).contains(escaped);
        Files.createDirectory(scratch.resolve(clear));
        assertThat(done("region", "create", "r", "--size", "8", "--file", scratch + "/" + clear + "/r"))
                .contains(escaped);
        assertThat(done("region", "list")).contains(escaped);
    }

    @Test
    void aSecondWorkerIsRefusedByName() throws IOException {
        startWorker();

        assertThat(rdmo("worker").expect(Exit.UNAVAILABLE).err())
                .contains(
                        directory().toString(),
                        "process " + ProcessHandle.current().pid());
    }
}
