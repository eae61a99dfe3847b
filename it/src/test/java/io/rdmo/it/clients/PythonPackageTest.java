package io.rdmo.it.clients;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.testing.Cells;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Needs;
import io.rdmo.testing.Sandbox;
import io.rdmo.testing.WorkerSandbox;
import io.rdmo.worker.Worker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class PythonPackageTest {
    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    @Test
    void itsOwnTestsPass() throws Exception {
        Python.require("redis", "numpy");
        Needs.require(System.getProperty("os.arch").equals("amd64"), "an x86-64 processor");
        Path socket = sandbox.file("resp");
        sandbox.startWorker(Worker.builder().resp("unix:" + socket));
        List<String> command = new ArrayList<>(List.of("env", "WORKER_SOCKET=" + socket));
        command.addAll(Python.command(
                "-m", "unittest", "discover", Python.PACKAGE.resolve("tests").toString()));

        Jvm tests = Jvm.run(sandbox, command);

        tests.finish(0);
        assertThat(tests.errors()).containsPattern("Ran [1-9]\\d+ tests").endsWith("\nOK\n");
    }

    @Test
    void theExampleOfItsPageDoesWhatItSays() throws Exception {
        Python.require("redis", "numpy");
        Needs.require(System.getProperty("os.arch").equals("amd64"), "an x86-64 processor");
        String page = Files.readString(Python.PACKAGE.resolve("../../docs/clients.md"));
        String example = page.split("```python\n", -1)[1].split("```", -1)[0];
        sandbox.startWorker(Worker.builder().resp("unix:" + sandbox.file("rdmo.sock")));

        Jvm program = Jvm.run(sandbox, Python.command("-c", example));

        program.finish();
        assertThat(program.output()).isEqualTo("[1, 250, 10000]\n");
        try (Endpoint closedByPython = sandbox.open().target("shop").endpoint("till-1")) {
            assertThat(closedByPython.checkpoint()).hasValue(10_003);
        }
    }

    @Test
    void itGivesItsTokenOverTlsAndSaysAtOnceWhatIsWrongWithEither() throws Exception {
        Python.require("redis");
        Path token = Files.writeString(sandbox.file("token"), "a token of the right length, 0123456789\n");
        Files.setPosixFilePermissions(token, PosixFilePermissions.fromString("rw-------"));
        Worker worker = sandbox.own(Worker.builder()
                .resp("127.0.0.1:0", FabricOptions.defaults().withTokenFile(token))
                .start(sandbox.directory()));
        String program = """
                import sys, rdmo
                def attempt(**options):
                    try:
                        target = rdmo.connect(sys.argv[1], timeout=600, **options)
                        target.create("words", 8)
                        with target.writer("sensor") as out:
                            print(out.add("words", 0, 1), out.with_result().add("words", 0, 1).value)
                    except rdmo.Rejected as rejected:
                        print(rejected.status)
                token = open("token").read()
                attempt(token=token, tls_ca="rdmo/tls-cert.pem")
                attempt(token="not " + token, tls_ca="rdmo/tls-cert.pem")
                attempt(token=token, tls_ca="other/tls-cert.pem")
                """;
        Worker.builder()
                .resp("127.0.0.1:0", FabricOptions.defaults().withTokenFile(token))
                .start(sandbox.file("other"))
                .close();

        Jvm client = Jvm.run(
                sandbox, Python.command("-c", program, worker.respAddress().orElseThrow()));

        client.finish();
        assertThat(client.output().lines()).containsExactly("1 1", "NOAUTH", "UNTRUSTED");
    }

    @Test
    void afterPowerLossItMapsNoRegionThatIsOwedARedo() throws Exception {
        Python.require("redis");
        Target target = sandbox.open().target("default");
        Region words = target.create("words", 8);
        Path other = target.create("other", 8).path().orElseThrow();
        try (Worker _ = Worker.builder().sync(true).start(sandbox.directory());
                Endpoint out = target.endpoint("sensor")) {
            out.add(words, 0, 1);
            out.flush(Sandbox.PATIENCE);
        }
        Path control = sandbox.directory().resolve("targets/default/control");
        Cells.set(control, Cells.CONTROL_FIRST_DEFERRED, Cells.get(control, Cells.CONTROL_NEWEST_ENTRY));
        Cells.set(control, Cells.CONTROL_DEFERRED_BOOT, Cells.ANOTHER_BOOT);
        Cells.set(control, Cells.CONTROL_DEFERRED_SHARED_BOOT, Cells.ANOTHER_BOOT);
        // A missing file keeps the redo from starting.
        Files.delete(other);
        sandbox.expectError("is missing");
        sandbox.startWorker(Worker.builder().resp("unix:" + sandbox.file("rdmo.sock")));

        Jvm program = Jvm.run(
                sandbox,
                Python.command("-c", "import rdmo; rdmo.connect('unix:rdmo.sock', timeout=1).region('words')"));

        program.finish(1);
        assertThat(program.errors()).contains("Unavailable", "may lack their latest writes");
    }

    /** With no index, so the build uses the setuptools that is installed. */
    @Test
    void itInstallsWithItsTypesFromAWheelAndFromAGitUrl() throws Exception {
        Python.require("pip", "setuptools", "wheel");
        String script = """
                set -e
                python=$1
                pip() { "$python" -m pip --isolated --quiet --no-cache-dir "$@" --no-index --no-build-isolation; }
                mkdir -p repository/clients
                cp -R "$2" repository/clients
                git -C repository init --quiet
                git -C repository add .
                git -C repository -c user.name=test -c user.email=test@example.org commit --quiet --message test
                pip install --target from-git "git+file://$PWD/repository#subdirectory=clients/python"
                pip wheel ./repository/clients/python
                pip install --target from-wheel rdmo-*-py3-none-any.whl
                for place in from-git from-wheel; do
                  PYTHONPATH=$place "$python" -S -c 'import rdmo; print(rdmo.Writer.__name__, rdmo.Ring.__name__)'
                  diff -r --exclude=__pycache__ "$2/rdmo" $place/rdmo
                  ls $place/rdmo/py.typed
                done
                """;

        Jvm install = Jvm.run(sandbox, List.of("sh", "-c", script, "-", Python.PROGRAM, Python.PACKAGE.toString()));

        install.finish(0);
        assertThat(install.output().lines())
                .containsExactly("Writer Ring", "from-git/rdmo/py.typed", "Writer Ring", "from-wheel/rdmo/py.typed");
    }
}
