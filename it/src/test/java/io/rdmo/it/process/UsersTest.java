package io.rdmo.it.process;

import static io.rdmo.it.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.cli.Main;
import io.rdmo.it.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Unix users, by number alone. Ann and Bob share a group, and Eve is outside it. */
class UsersTest {
    private static final int GROUP = 61_000;
    private static final User ANN = new User(61_001, GROUP);
    private static final User BOB = new User(61_002, GROUP);
    private static final User EVE = new User(61_003, 61_003);
    private static final List<String> CLASS_PATH = new ArrayList<>();

    private record User(int id, int group) {
        List<String> wrapper(String umask) {
            return List.of(
                    "setpriv",
                    "--reuid=" + id,
                    "--regid=" + id,
                    "--groups=" + group,
                    "sh",
                    "-c",
                    "umask " + umask + " && exec \"$@\"",
                    "sh");
        }
    }

    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    @BeforeAll
    static void copyTheClassPathWhereAllCanReadIt(@TempDir Path copies) throws Exception {
        Needs.requireWrapper(ANN.wrapper("077"), "setpriv, and the right to change user");
        setMode(copies, 0755);
        for (String entry : Jvm.CLASS_PATH) {
            Path source = Path.of(entry);
            Path copy = copies.resolve(CLASS_PATH.size() + "-" + source.getFileName());
            CLASS_PATH.add(copy.toString());
            for (Path file : Files.exists(source) ? tree(source) : List.<Path>of()) {
                setMode(Files.copy(file, copy.resolve(source.relativize(file))), 0755);
            }
        }
    }

    @BeforeEach
    void letAllIntoTheSandbox() throws IOException {
        setMode(sandbox.file(""), 0755);
    }

    private static void setMode(Path path, int mode) throws IOException {
        Files.setAttribute(path, "unix:mode", mode);
    }

    private static List<Path> tree(Path root) throws IOException {
        try (Stream<Path> paths = Files.walk(root)) {
            return paths.toList();
        }
    }

    private void makeSharedDirectory() throws IOException {
        Files.setAttribute(Files.createDirectory(sandbox.directory()), "unix:gid", GROUP);
        setMode(sandbox.directory(), 02770);
    }

    private Jvm as(User user, Class<?> main, String... arguments) throws IOException {
        return Jvm.under(sandbox, user.wrapper("077"), CLASS_PATH, main, arguments);
    }

    private Jvm command(User user, String line) throws IOException {
        List<String> command = new ArrayList<>(user.wrapper("077"));
        String directory = "--dir=" + sandbox.directory();
        command.addAll(Jvm.command(Jvm.quickFlags(), CLASS_PATH, Main.class, directory, line.split(" ", -1)));
        return Jvm.run(sandbox, command);
    }

    private Records records() {
        return new Records(Records.tail(sandbox.open().target("collector")));
    }

    @Test
    void eitherOfTwoUsersInAGroupTakesOverWhatTheOtherLeftWhenKilled() throws Exception {
        makeSharedDirectory();
        Jvm producer = as(ANN, Producer.class, "0");
        producer.send(20_000);
        Records records = records();
        Jvm worker = as(BOB, WorkerMain.class);
        eventually().until(() -> records.has(0, 20_000));
        command(BOB, "--target collector region create bobs --size 8").finish();
        command(ANN, "--target collector region drop bobs").finish();
        producer.kill();
        worker.kill();

        worker = as(ANN, WorkerMain.class, "0");
        producer = as(BOB, Producer.class, "0");
        assertThat(producer.await("from ")).isEqualTo("20000");
        producer.send(60_000);
        producer.kill();
        producer = as(ANN, Producer.class, "0");
        producer.tell(100_000);
        producer.finish();

        records.catchUp();
        assertThat(records.count(0)).isEqualTo(100_000);
        // Ann's worker deletes the journal of Bob's, and the part of the queue that he wrote.
        Path target = sandbox.directory().resolve("targets/collector");
        eventually()
                .untilAsserted(() -> assertThat(List.of(
                                target.resolve("journal/000000001"),
                                target.resolve("endpoints/producer-0/queue/000000002")))
                        .noneMatch(Files::exists));
        Footprint.awaitDiskWithin(sandbox, 8 << 20);
        worker.finish();
    }

    @Test
    void aDirectoryThatAKilledUserHadMadeButNotYetSharedStopsNobody() throws Exception {
        makeSharedDirectory();
        Jvm first = as(ANN, Producer.class, "0");
        first.send(10);
        first.kill();
        Path endpoints = sandbox.directory().resolve("targets/collector/endpoints");
        for (String halfMade : List.of("producer-0/queue/000000002", "producer-1")) {
            Path directory = Files.createDirectory(endpoints.resolve(halfMade));
            Files.setAttribute(directory, "unix:uid", ANN.id());
            setMode(directory, 02700);
        }

        Jvm worker = as(BOB, WorkerMain.class);
        for (Jvm producer : List.of(as(BOB, Producer.class, "0"), as(BOB, Producer.class, "1"))) {
            producer.send(20);
            producer.finish();
        }
        worker.finish();

        Records records = records();
        records.catchUp();
        assertThat(List.of(records.count(0), records.count(1))).containsOnly(20L);
    }

    @Test
    void aUserOutsideTheGroupIsToldThatPermissionIsDenied() throws Exception {
        makeSharedDirectory();
        command(ANN, "region create log --size 8").finish();
        List<Path> before = tree(sandbox.directory());

        for (String line : List.of("worker", "status", "read log", "region create mine --size 8")) {
            Jvm refused = command(EVE, line);
            refused.finish(3);
            assertThat(refused.errors().lines())
                    .singleElement()
                    .asString()
                    .contains(sandbox.directory().toString(), "Permission denied");
        }
        assertThat(tree(sandbox.directory())).hasSameElementsAs(before);
    }

    @Test
    void aDirectoryThatRdmoMakesIsPrivateWhateverTheUmaskAndTheParent() throws Exception {
        Files.setAttribute(sandbox.file(""), "unix:gid", GROUP);
        setMode(sandbox.file(""), 02775);
        Jvm.under(sandbox, ANN.wrapper("000"), CLASS_PATH, Producer.class, "0").await("from ");

        Jvm refused = as(BOB, Producer.class, "1");
        refused.finish(1);

        assertThat((Integer) Files.getAttribute(sandbox.directory(), "unix:mode") & 0777)
                .isEqualTo(0700);
        assertThat(refused.errors()).contains("UnavailableException", "Permission denied");
    }
}
