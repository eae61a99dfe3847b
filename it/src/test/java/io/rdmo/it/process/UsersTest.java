package io.rdmo.it.process;

import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Rdmo;
import io.rdmo.UnavailableException;
import io.rdmo.internal.cli.Main;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Needs;
import io.rdmo.testing.WorkerSandbox;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Unix users, by number alone. Ann and Bob share a group, and Eve is outside it. */
@Tag("slow")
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
    final WorkerSandbox sandbox = new WorkerSandbox();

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

    private Jvm rootCommand(String line) throws IOException {
        String directory = "--dir=" + sandbox.directory();
        return Jvm.run(sandbox, Jvm.command(Jvm.quickFlags(), CLASS_PATH, Main.class, directory, line.split(" ", -1)));
    }

    private static Path makeDirectory(Path path, int user, int group, int mode) throws IOException {
        Files.setAttribute(Files.createDirectory(path), "unix:uid", user);
        Files.setAttribute(path, "unix:gid", group);
        setMode(path, mode);
        return path;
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
    void usersInAGroupShareNamedReadersThatAUserWhoMayOnlyReadCanList() throws Exception {
        makeSharedDirectory();
        command(ANN, "region create events --ring --size 512").finish();
        command(BOB, "reader create events bobs").finish();
        command(ANN, "tail events --consume --reader bobs").finish();
        for (Path path : tree(sandbox.directory())) {
            setMode(path, Files.isDirectory(path) ? 02775 : 0664);
        }

        Jvm list = command(EVE, "reader list events --json");
        list.finish();
        assertThat(list.output()).contains("\"name\":\"bobs\"");
        command(EVE, "reader drop events bobs").finish(3);
        command(BOB, "reader drop events bobs").finish();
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

    @Test
    void whateverRootsCommandsMakeInAServicesDirectoryIsTheServices() throws Exception {
        makeDirectory(sandbox.directory(), ANN.id(), ANN.id(), 0700);
        Path isChosen = makeDirectory(sandbox.file("placed"), ANN.id(), ANN.id(), 0700);
        Path script = Files.writeString(
                sandbox.file("script"), "{\"op\":\"add\",\"region\":\"n\",\"offset\":0,\"value\":65}");
        setMode(script, 0644);

        rootCommand("region create n --size 8 --file " + isChosen.resolve("n")).finish();
        Jvm once = rootCommand("worker");
        rootCommand("send --endpoint roots " + script).finish(0);
        once.kill();
        rootCommand("--target other region create r --size 4k --ring").finish();
        rootCommand("resume --skip-damage").finish(0);
        Jvm worker = command(ANN, "worker");
        command(ANN, "send --endpoint roots " + script).finish(0);
        worker.kill();

        assertThat(Files.readAllBytes(isChosen.resolve("n"))).containsExactly(130, 0, 0, 0, 0, 0, 0, 0);
        for (Path made : Stream.concat(tree(sandbox.directory()).stream(), tree(isChosen).stream())
                .toList()) {
            assertThat(Files.getAttribute(made, "unix:uid", LinkOption.NOFOLLOW_LINKS))
                    .as("%s", made)
                    .isEqualTo(ANN.id());
        }
    }

    @Test
    void rootsCommandActsAsWhoeverUsesAnOpenVolumeAndWritesNoFileThatTheyCouldNot() throws Exception {
        makeDirectory(sandbox.directory(), 0, 0, 0777);
        command(ANN, "region create r --size 4k --ring").finish();
        Path ring = sandbox.directory().resolve("targets/default/regions/r.1");
        Path roots = Files.copy(ring, sandbox.file("roots"));
        setMode(roots, 0644);
        byte[] before = Files.readAllBytes(roots);
        Files.delete(ring);
        Files.createSymbolicLink(ring, roots);

        for (String line : List.of("tail r --consume", "region create m --size 8 --file " + sandbox.file("m"))) {
            Jvm refused = rootCommand(line);
            refused.finish(3);
            assertThat(refused.errors()).contains("Permission denied", "root acts here as the directory's owner");
        }

        assertThat(roots).hasBinaryContent(before);
        assertThat(sandbox.file("m")).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(ints = {0700, 0770, 0777, 02770})
    void theLibraryAsRootIsRefusedInAnothersDirectoryAndMakesNothing(int mode) throws Exception {
        makeDirectory(sandbox.directory(), ANN.id(), GROUP, mode);

        assertThatThrownBy(() -> Rdmo.open(sandbox.directory()))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("belongs to user 61001");
        assertThatThrownBy(() -> Worker.start(sandbox.directory())).hasMessageContaining("run as that user");
        assertThat(sandbox.directory()).isEmptyDirectory();
    }

    @Test
    void aUserWhoCanWriteADirectoryThatIsNotSetgidMayOnlyReadUntilItIsSharedAsAdvised() throws Exception {
        makeDirectory(sandbox.directory(), ANN.id(), GROUP, 0770);
        command(BOB, "region create r --size 8").finish(3);
        assertThat(sandbox.directory()).isEmptyDirectory();
        command(ANN, "region create r --size 4k --ring").finish();
        runAsRoot("chgrp -hR " + GROUP + " \"$0\" && chmod -R g+rX \"$0\"");
        command(BOB, "tail r").finish();
        Jvm status = command(BOB, "status");
        status.finish();
        assertThat(status.output()).doesNotContain("denied");

        runAsRoot("chmod -R g+w \"$0\"");
        List<Path> before = tree(sandbox.directory());
        Jvm refused = command(BOB, "region create bobs --size 8");
        refused.finish(3);
        assertThat(tree(sandbox.directory())).hasSameElementsAs(before);

        runAsRoot(refused.errors().substring(refused.errors().indexOf("chgrp")).replace("GROUP", "" + GROUP));
        command(BOB, "region create bobs --size 8").finish();
        command(ANN, "read bobs").finish();
    }

    @Test
    void theDoctorFindsWhatRootOnceLeftAndItsFixWorks() throws Exception {
        sandbox.open().target("default");
        Files.setAttribute(sandbox.directory(), "unix:uid", ANN.id());

        Jvm doctor = rootCommand("doctor");
        doctor.finish(1);
        runAsRoot(doctor.await(" ".repeat(19) + "fix: sudo "));

        command(ANN, "region create r --size 8").finish();
    }

    private void runAsRoot(String line) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-c", line, sandbox.directory().toString())
                        .start()
                        .waitFor())
                .isZero();
    }

    @Test
    void aFileThatOneMemberPlacesIsOpenToTheOthersOrRefused() throws Exception {
        makeSharedDirectory();
        Path open = makeDirectory(sandbox.file("open"), ANN.id(), ANN.id(), 0755);
        Path closed = makeDirectory(sandbox.file("closed"), ANN.id(), ANN.id(), 0700);
        Path own = Files.write(open.resolve("own"), new byte[8]);
        Files.setAttribute(own, "unix:uid", ANN.id());

        command(ANN, "region create a --size 8 --file " + closed.resolve("a")).finish(2);
        command(ANN, "region create b --size 8 --file " + own).finish(2);
        command(ANN, "region create c --size 4k --ring --file " + open.resolve("c"))
                .finish();

        assertThat(closed).isEmptyDirectory();
        command(BOB, "tail c --consume").finish();
    }
}
