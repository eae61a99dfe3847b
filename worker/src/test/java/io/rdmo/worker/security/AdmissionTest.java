package io.rdmo.worker.security;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.UnavailableException;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Challenge;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Dialer;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.protocol.WriteAccess;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Needs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A worker on loopback with no token admits those who can write its directory, and no one else. */
class AdmissionTest extends Guarded {
    private static final int GROUP = 61_000;
    private static final String CANNOT_WRITE = "admits only those who can write its directory";

    /** Makes a target through the worker at a port, and says how that went. */
    static final class Visitor {
        public static void main(String[] arguments) {
            try (Rdmo rdmo = Rdmo.connect("127.0.0.1:" + arguments[1], FabricOptions.defaults())) {
                rdmo.target("visited").create("r", 8);
                IO.println("outcome: admitted");
            } catch (UnavailableException e) {
                IO.println("outcome: " + e.getMessage());
            }
        }
    }

    /** Relays a port until its input ends. */
    static final class Relay {
        public static void main(String[] arguments) throws IOException {
            try (Tap tap = new Tap(Integer.parseInt(arguments[1]))) {
                IO.println("port " + tap.port());
                IO.readln();
            }
        }
    }

    /** Another user in that group, who may read every file as a backup's agent does, the class path included. */
    private static List<String> reader(int group) throws InterruptedException {
        List<String> wrapper = List.of(
                "setpriv",
                "--reuid=61001",
                "--regid=61001",
                "--groups=" + group,
                "--inh-caps=+dac_read_search",
                "--ambient-caps=+dac_read_search");
        Needs.requireWrapper(wrapper, "setpriv, and the right to change user");
        return wrapper;
    }

    private String visit(List<String> wrapper, int port) throws IOException {
        return Jvm.brief(sandbox, wrapper, Visitor.class, Integer.toString(port))
                .await("outcome: ");
    }

    @Tag("slow")
    @Test
    void aMemberOfTheDirectorysGroupIsAdmittedAndOneWhoCanOnlyReadIsNot() throws Exception {
        List<String> member = reader(GROUP);
        Files.setAttribute(sandbox.file(""), "unix:mode", 0755);
        Files.setAttribute(Files.createDirectory(sandbox.directory()), "unix:gid", GROUP);
        Files.setAttribute(sandbox.directory(), "unix:mode", 02775);
        int port = startWorker(FabricOptions.defaults());

        assertThat(visit(reader(GROUP + 1), port))
                .contains(CANNOT_WRITE, sandbox.directory().toString(), "--token-file");
        assertThat(sandbox.store().targetNames()).isEmpty();

        assertThat(visit(member, port)).isEqualTo("admitted");
    }

    @Test
    void theOwnerIsNotAdmittedFromAContainerThatHasTheDirectoryReadOnly() throws Exception {
        int port = startWorker(FabricOptions.defaults());
        String script = "mount --bind -o ro \"$0\" \"$0\" && exec \"$@\"";
        List<String> container = List.of(
                "unshare", "--mount", "sh", "-c", script, sandbox.directory().toString());
        Needs.requireWrapper(container, "a mount namespace");

        assertThat(visit(container, port)).contains(CANNOT_WRITE);
    }

    @Test
    void theOwnersRelayAdmitsTheOwnerAndLendsAStrangerNothing() throws Exception {
        Tap relay = sandbox.own(new Tap(startWorker(FabricOptions.defaults())));

        new Client(connect(relay.port(), FabricOptions.defaults()), "owner").work();

        assertThat(visit(reader(GROUP), relay.port())).contains(CANNOT_WRITE);
    }

    @Test
    void aClientProvesNothingThroughAnotherUsersRelay() throws Exception {
        String port = Integer.toString(startWorker(FabricOptions.defaults()));
        Jvm relay = Jvm.brief(sandbox, reader(GROUP), Relay.class, port);

        assertThat(visit(List.of(), Integer.parseInt(relay.await("port ")))).contains("another user's relay");
        assertThat(sandbox.store().targetNames()).isEmpty();
    }

    @Test
    void theWorkerTurnsAwayAClientThatHoldsNoLockOrASharedOneOrAnotherOne() throws IOException {
        Address worker = new Address("127.0.0.1", startWorker(FabricOptions.defaults()));
        List<Challenge.Prover> provers = List.of(
                (_, _) -> () -> {},
                (directory, number) -> WriteAccess.lock(directory, number ^ 1),
                (directory, number) -> {
                    LockFile shared = LockFile.observe(directory.resolve("locks"));
                    assertThat(shared.tryShare(number, 1)).isTrue();
                    return shared::close;
                });
        for (Challenge.Prover prover : provers) {
            assertThatIOException()
                    .isThrownBy(() -> Dialer.dial(worker, Credentials.NONE, prover, Deadline.after(PATIENCE)))
                    .withMessageContaining(CANNOT_WRITE);
        }
    }

    @Test
    void aClientLocksNothingButAnRdmoDirectorysOwnEmptyFile() throws IOException {
        Path named = Files.createDirectory(sandbox.file("named"));
        Path locks = Files.createFile(named.resolve("locks"));
        assertThatIOException().isThrownBy(() -> WriteAccess.lock(named, 5));

        Files.createFile(named.resolve("bells"));
        Files.writeString(locks, "someone's data");
        assertThatIOException().isThrownBy(() -> WriteAccess.lock(named, 5));

        Files.delete(locks);
        assertThatIOException().isThrownBy(() -> WriteAccess.lock(named, 5));
        assertThat(locks).doesNotExist();

        Files.createSymbolicLink(locks, Files.createFile(sandbox.file("other")));
        assertThatIOException().isThrownBy(() -> WriteAccess.lock(named, 5));
    }
}
