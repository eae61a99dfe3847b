package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.store.Hold;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which copies of a target are held, and who may lift a hold. */
class HoldTest extends StorageFixture {
    private static final String CONTROL = "targets/default/control";
    private static final String HELD = " is held paused: " + Hold.COPY.explain();

    private static void copy(Path from, Path to) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("cp", "-aT", from.toString(), to.toString())
                        .inheritIO()
                        .start()
                        .waitFor())
                .isZero();
    }

    private Path copyDirectory() throws IOException, InterruptedException {
        copy(sandbox.directory(), sandbox.file("copy"));
        return sandbox.file("copy");
    }

    private Target serve(Path directory) throws IOException {
        sandbox.own(Worker.start(directory));
        return sandbox.own(Rdmo.open(directory)).target("default");
    }

    private static void assertHeld(Target held) {
        try (Endpoint out = held.endpoint("probe")) {
            assertThatThrownBy(() -> out.flush(MOMENT))
                    .isInstanceOf(PendingException.class)
                    .hasMessageEndingWith(Hold.COPY.explain());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCopyOfAServedDirectoryIsHeldUntilAnOperatorResumesIt(boolean sync) throws Exception {
        sandbox.expectError("target default" + HELD);
        sandbox.startWorker(Worker.builder().sync(sync));
        sendAndClose(1, 2);
        awaitApplied(2);

        Path copy = copyDirectory();

        assertThat(Commands.run(copy, "status").out()).contains(Hold.COPY.explain());
        Target copied = serve(copy);
        assertHeld(copied);
        assertThat(Commands.run(copy, "resume").status()).isZero();
        assertServed(copied);
    }

    @Test
    void aHoldThatIsDueCanBeLiftedBeforeAWorkerStarts() throws Exception {
        sandbox.startWorker();
        assertServed(target);
        Path copy = copyDirectory();

        assertThat(Commands.run(copy, "resume").status()).isZero();

        try (Endpoint out = serve(copy).endpoint("other")) {
            out.flush(PATIENCE);
            assertThat(out.sequence()).isEqualTo(3);
        }
    }

    @Test
    void suchACopyIsHeldWhenItIsPutBackOverTheSameFiles() throws Exception {
        sandbox.expectError("target default" + HELD);
        sandbox.startWorker();
        assertServed(target);
        Path copy = copyDirectory();
        sandbox.stopWorker();

        copy(copy, sandbox.directory());

        sandbox.startWorker();
        assertHeld(target);
    }

    /** Returns the control file as it was before a region was made, and a worker added 1 to that region. */
    private byte[] controlFromBeforeARegion() throws IOException {
        byte[] older = Files.readAllBytes(sandbox.directory().resolve(CONTROL));
        addTo(target.create("late", 8));
        sandbox.startWorker();
        assertServed(target);
        try (Endpoint out = target.endpoint("adder")) {
            out.flush(PATIENCE);
        }
        sandbox.stopWorker();
        return older;
    }

    @Test
    void aControlFileThatIsRestoredAloneIsRefusedUntilTheNewerOneIsBack() throws Exception {
        byte[] older = controlFromBeforeARegion();
        Path control = sandbox.directory().resolve(CONTROL);
        byte[] newer = Files.readAllBytes(control);
        Path moved = Files.move(sandbox.directory(), sandbox.file("moved"));

        Files.write(moved.resolve(CONTROL), older);

        assertThat(Commands.run(moved, "region", "create", "late", "--size", "8")
                        .err())
                .contains("control was restored from an older copy; put the newer file back");
        Files.write(moved.resolve(CONTROL), newer);
        assertThat(serve(moved).region("late").counter(0)).isEqualTo(1);
    }

    @Test
    void aCopyIsHeldIfItsControlFileIsFromBeforeTheWorkerStopped() throws Exception {
        sandbox.expectError("target default" + HELD);
        byte[] older = controlFromBeforeARegion();
        Path copy = copyDirectory();

        Files.write(copy.resolve(CONTROL), older);

        assertHeld(serve(copy));
    }

    @ParameterizedTest
    @ValueSource(strings = {"control", "regions/tails.1", "endpoints/sensor/counters"})
    void aCopyIsHeldIfOneFileWasCopiedBeforeTheWorkerStopped(String name) throws Exception {
        sandbox.expectError("target default" + HELD);
        sandbox.startWorker();
        try (Endpoint out = target.endpoint("sensor")) {
            send(out, 1, 1);
            out.flush(PATIENCE);
            copy(path(name), sandbox.file("early"));
            send(out, 2, 2);
            out.flush(PATIENCE);
        }
        awaitTheFileSystemsNextTick();
        sandbox.stopWorker();
        Path copy = copyDirectory();
        copy(sandbox.file("early"), copy.resolve("targets/default").resolve(name));

        assertHeld(serve(copy));
    }

    private void awaitTheFileSystemsNextTick() throws IOException {
        long now = Files.getLastModifiedTime(Files.writeString(sandbox.file("clock"), "tick"))
                .toMillis();
        eventually()
                .until(() -> Files.getLastModifiedTime(Files.writeString(sandbox.file("clock"), "tick"))
                                .toMillis()
                        > now + 1);
    }

    @Test
    void aCopyIsHeldIfItsControlFileIsFromAfterTheNextWorkerStarted() throws Exception {
        sandbox.expectError("target default" + HELD);
        sendAndClose(1, 1);
        apply(1);
        Path copy = copyDirectory();
        sandbox.startWorker();
        sendAndClose(2, 2);
        awaitApplied(2);
        copy(path("control"), copy.resolve(CONTROL));

        assertThat(Commands.run(copy, "status").out()).contains(Hold.COPY.explain());
        assertHeld(serve(copy));
    }

    @ParameterizedTest
    @ValueSource(strings = {"control", "endpoints/sensor/counters", "journal/000000001"})
    void underSyncACopyIsHeldIfOneFileIsFromAfterTheNextWorkerStarted(String name) throws Exception {
        sandbox.expectError("target default" + HELD);
        sendAndClose(1, 1);
        apply(1);
        sendAndClose(2, 2);
        Path copy = copyDirectory();
        sandbox.startWorker(Worker.builder().sync(true));
        awaitApplied(2);
        copy(path(name), copy.resolve("targets/default").resolve(name));

        assertThat(Commands.run(copy, "status").out()).contains(Hold.COPY.explain());
        assertHeld(serve(copy));
    }

    @Test
    void aControlFileThatIsPutBackUnderAHeldTargetLiftsNoHold() throws Exception {
        sendAndClose(1, 1);
        apply(1);
        byte[] older = Files.readAllBytes(path("control"));
        store.hold(Hold.REBOOT);
        sendAndClose(2, 2);
        sandbox.startWorker();

        Stored.write(path("control"), 0, older);

        eventually().until(() -> store.control().hold().equals(Optional.of(Hold.COPY)));
        assertThat(logged()).containsExactly(1);
    }

    @Test
    void aControlFileThatLacksOnlyAPauseIsRefused() throws Exception {
        sendAndClose(1, 1);
        apply(1);
        byte[] older = Files.readAllBytes(path("control"));
        target.pause(PATIENCE);
        Path moved = Files.move(sandbox.directory(), sandbox.file("moved"));

        Files.write(moved.resolve(CONTROL), older);

        assertThat(Commands.run(moved, "region", "list").err()).contains("control was restored from an older copy");
    }

    @Tag("slow")
    @Test
    void aControlFileThatIsPutBackUnderTheWorkerHoldsItsTargetAndEndsNoPause() throws Exception {
        sandbox.expectError("target default is halted: its control file has been overwritten with an older copy");
        sandbox.startWorker();
        assertServed(target);
        byte[] older = Files.readAllBytes(path("control"));
        target.pause(PATIENCE);

        Stored.write(path("control"), 0, older);

        eventually().until(store.control()::isHeld);
        assertHeld(target);
        rdmo("resume");
        try (Endpoint out = target.endpoint("probe")) {
            out.flush(PATIENCE);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"tar -C $0 -cS . | tar -C $1 -x", "cp -rT $0 $1"})
    void aStoppedDirectoryCarriesOnThoughItsCopyLacksTheExactTimes(String command) throws Exception {
        sendAndClose(1, 1);
        apply(1);
        Path copy = Files.createDirectory(sandbox.file("copy"));
        assertThat(new ProcessBuilder("sh", "-c", command, sandbox.directory().toString(), copy.toString())
                        .inheritIO()
                        .start()
                        .waitFor())
                .isZero();

        assertServed(serve(copy));
    }

    @Test
    void aCopyOfAStoppedDirectoryCarriesOnWithItsBacklogAndItsChosenFiles() throws Exception {
        Region chosen = target.create("chosen", 8, sandbox.file("chosen.region"));
        sendAndClose(1, 2);
        apply(2);
        addTo(chosen);

        try (Endpoint out = serve(copyDirectory()).endpoint("adder")) {
            out.flush(PATIENCE);
        }

        assertThat(chosen.counter(0)).isEqualTo(1);
    }

    private void addTo(Region region) {
        try (Endpoint out = target.endpoint("adder")) {
            out.add(region, 0, 1);
        }
    }

    @Test
    void aCopyIsHeldIfAChosenFileHasGoneOnWithoutIt() throws Exception {
        sandbox.expectError("target default" + HELD);
        Region chosen = target.create("chosen", 8, sandbox.file("chosen.region"));
        sendAndClose(1, 1);
        apply(1);
        addTo(chosen);
        Path copy = copyDirectory();
        sandbox.startWorker();
        try (Endpoint out = target.endpoint("adder")) {
            out.flush(PATIENCE);
        }
        sandbox.stopWorker();

        assertHeld(serve(copy));

        assertThat(chosen.counter(0)).isEqualTo(1);
    }

    @Test
    void aCopyOfATargetBesideItNeverRunsItsBacklogIntoTheSameChosenFile() throws Exception {
        sandbox.expectError("target a-copy" + HELD);
        Region chosen = target.create("chosen", 8, sandbox.file("chosen.region"));
        sendAndClose(1, 1);
        apply(1);
        addTo(chosen);
        copy(path(""), path("").resolveSibling("a-copy"));

        sandbox.startWorker();

        try (Endpoint out = target.endpoint("adder")) {
            out.flush(PATIENCE);
        }
        assertHeld(sandbox.open().target("a-copy"));
        assertThat(chosen.counter(0)).isEqualTo(1);
    }

    @Test
    void neitherAnApplicationsNorAScriptsPauseAndResumeLiftsAHold() throws IOException {
        store.hold(Hold.COPY);
        sandbox.startWorker();

        target.pause(PATIENCE);
        target.resume();
        assertHeld(target);
        rdmo("pause");
        Commands.Result scripted = Commands.run(sandbox.directory(), "resume");
        assertThat(scripted.status()).isEqualTo(3);
        assertThat(scripted.err()).contains("the pause has ended, but target default is still held");
        assertHeld(target);

        rdmo("resume");
        assertServed(target);
    }
}
