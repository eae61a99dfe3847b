package io.rdmo.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.Terminal;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class VariablesTest extends CommandTest {
    @Test
    void aWorkerTakesItsOwnOptionsAndThoseOfTheNetwork() {
        WorkerCommand worker = parse(
                Map.of("RDMO_THREADS", "3", "RDMO_RETAIN", "2m", "RDMO_TOKEN_FILE", "a ${b} =c", "RDMO_LEASE", ""),
                "worker",
                "--");

        assertThat(worker.threads).isEqualTo(3);
        assertThat(worker.retainBytes).isEqualTo(2 << 20);
        assertThat(worker.root().network.tokenFile).hasToString("a ${b} =c");
        assertThat(worker.lease).isNull();
    }

    @Test
    void theCommandLineWinsBeforeOrAfterTheCommandsName() {
        WorkerCommand worker = parse(
                Map.of("RDMO_THREADS", "bad", "RDMO_PROVIDER", "efa", "RDMO_SYNC", "true"),
                "--provider=tcp",
                "worker",
                "--threads=2",
                "--sync=false");

        assertThat(worker.threads).isEqualTo(2);
        assertThat(worker.sync).isFalse();
        assertThat(worker.root().network.provider).isEqualTo("tcp");
    }

    @ParameterizedTest
    @CsvSource({"true,true", "TRUE,true", "1,true", "yes,true", "On,true", "false,false", "0,false", "no,false"})
    void aSwitchIsSetInAnyUsualWay(String value, boolean sync) {
        assertThat(parse(Map.of("RDMO_SYNC", value), "worker").sync).isEqualTo(sync);
    }

    @ParameterizedTest
    @CsvSource({
        "RDMO_THREADS, many, is not an int",
        "RDMO_THREADS, 65, 64",
        "RDMO_SYNC, maybe, is not a boolean",
        "RDMO_RETAIN, --help, --retain",
        "RDMO_PROVIDER, tcp, has no effect without --listen"
    })
    void aBadValueIsTracedToItsVariableAndMakesNothing(String name, String value, String explanation) {
        Result result = with(Map.of(name, value), "worker").expect(Exit.BAD_INPUT);

        assertThat(result.err()).contains(explanation).endsWith(" as " + name + "=" + value + "\n");
        assertThat(scratch).isEmptyDirectory();
    }

    @ParameterizedTest
    @CsvSource({
        "RDMO_SYNK, RDMO_SYNC",
        "RDMO_SNYC, RDMO_SYNC",
        "RDMO_FSYNC, RDMO_SYNC",
        "rdmo_sync, RDMO_SYNC",
        "RMDO_SYNC, RDMO_SYNC",
        "'RDMO_SYNC ', RDMO_SYNC",
        "RDMO_THREAD, RDMO_THREADS",
        "RDMO_RETIAN, RDMO_RETAIN",
        "RDMO_BACK_LOG, RDMO_BACKLOG",
        "RDMO_TOKENFILE, RDMO_TOKEN_FILE",
        "RDMO_TOKEN-FILE, RDMO_TOKEN_FILE",
        "RDMO_FABRIC_ADRES, RDMO_FABRIC_ADDRESS",
        "RDMO_DIRECTORY, RDMO_DIR",
        "RDMO_CAHCE, RDMO_CACHE",
        "RDMO_JAVA_OPT, RDMO_JAVA_OPTS",
        "RDMO_LIB_FABRIC, RDMO_LIBFABRIC"
    })
    void aNearMissIsRefusedWithTheLikelyNameAndMakesNothing(String name, String likely) {
        for (String line : List.of("worker", "doctor", "region create r --size 8")) {
            assertThat(with(Map.of(name, "1"), line.split(" "))
                            .expect(Exit.BAD_INPUT)
                            .err())
                    .contains("did you mean " + likely + "?");
        }
        assertThat(scratch).isEmptyDirectory();
        with(Map.of(name, "1"), "worker", "--help").expect(Exit.DONE);
        with(Map.of(name, ""), "status").expect(Exit.DONE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PORT PORT_7300_TCP PORT_7300_TCP_ADDR SERVICE_HOST SERVICE_PORT SERVICE_PORT_HTTP",
                "HTTP_PORT HTTP_SERVICE_HOST SYNC_PORT WORKER_PORT DIR_PORT",
                "HOME HOST PID BIN JAR VERSION RELEASE IMAGE SERVICE PROFILE BACKUP TOKEN DIR2 DIR_OLD"
            })
    void whatKubernetesOrAScriptSetsForItselfDoesNoHarm(String names) {
        Map<String, String> variables = new HashMap<>();
        List.of(names.split(" ")).forEach(name -> variables.put("RDMO_" + name, "tcp://10.0.0.1:7300"));
        variables.put("RDMA_DEVICE", "mlx5_0");

        with(variables, "status").expect(Exit.DONE);
        assertThat(parse(variables, "worker").listen).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"status", "region list", "worker --help"})
    void clientsAndHelpIgnoreAWorkersVariables(String line) {
        with(Map.of("RDMO_TOKEN_FILE", "token", "RDMO_THREADS", "bad", "RDMO_JSON", "bad"), line.split(" "))
                .expect(Exit.DONE);
    }

    @Test
    void whiteSpaceAtTheEndsOfAValueIsNoPartOfIt() {
        WorkerCommand worker = parse(
                Map.of("RDMO_THREADS", " 3 ", "RDMO_RETAIN", "2m\n", "RDMO_SYNC", "on\r", "RDMO_HTTP", "\r"), "worker");
        with(Map.of("RDMO_DIR", directory() + "\r"), "region", "create", "r", "--size", "8")
                .expect(Exit.DONE);

        assertThat(worker.threads).isEqualTo(3);
        assertThat(worker.retainBytes).isEqualTo(2 << 20);
        assertThat(worker.sync).isTrue();
        assertThat(worker.http).isNull();
        assertThat(scratch.toFile().list()).containsExactly("rdmo");
    }

    @ParameterizedTest
    @ValueSource(strings = {"~", "~/state", "\"/var/lib/rdmo\"", "'state'"})
    void aPathThatWasMeantForAShellIsRefused(String path) {
        assertThat(with(Map.of("RDMO_DIR", path), "status")
                        .expect(Exit.BAD_INPUT)
                        .err())
                .contains("RDMO_DIR: no shell has", path);
        assertThat(rdmo("region", "list", "--dir=" + path)
                        .expect(Exit.BAD_INPUT)
                        .err())
                .contains("'--dir': no shell has", path);
        assertThat(rdmo("replay", "--out=" + path).expect(Exit.BAD_INPUT).err()).contains("'--out': no shell has");
        with(Map.of("RDMO_DIR", "./" + path), "status").expect(Exit.DONE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"  # the queues", "\rRDMO_SYNC=on"})
    void aDirectoryWithTheRestOfItsFileOfVariablesIsRefused(String rest) {
        Result result = with(Map.of("RDMO_DIR", directory() + rest), "region", "create", "r", "--size", "8");

        assertThat(result.expect(Exit.BAD_INPUT).err()).contains("RDMO_DIR holds a comment or a second line");
        assertThat(scratch).isEmptyDirectory();
        with(Map.of("RDMO_DIR", scratch + "/job #3"), "status").expect(Exit.DONE);
    }

    @Test
    void theDoctorChecksTheDeviceThatAWorkerWouldUse() {
        Result result = with(Map.of("RDMO_DEVICE", "absent0", "RDMO_THREADS", "bad", "RDMO_JSON", "bad"), "doctor");

        assertThat(result.expect(Exit.REFUSED).out()).containsPattern("FAIL +fabric");
    }

    private Result with(Map<String, String> variables, String... arguments) {
        Map<String, String> environment = new HashMap<>(environment());
        environment.putAll(variables);
        return run(InputStream.nullInputStream(), false, environment, arguments);
    }

    private static WorkerCommand parse(Map<String, String> environment, String... arguments) {
        OutputStream nowhere = OutputStream.nullOutputStream();
        Terminal terminal =
                new Terminal(InputStream.nullInputStream(), nowhere, new PrintStream(nowhere), false, environment);
        Variables variables = Variables.of(RdmoCommand.parser(terminal).parseArgs(arguments), terminal);
        return RdmoCommand.parser(terminal)
                .parseArgs(variables.addTo(List.of(arguments)))
                .asCommandLineList()
                .getLast()
                .getCommand();
    }
}
