package io.rdmo.worker.security;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.internal.link.Deadline;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class GrantsTest extends Guarded {
    private static final String GRANTS = """
            reader  read   t    reader.token
            writer  write  t,new  writer.token
            admin   admin  t    admin.token
            """;

    private Path grants;
    private int port;

    @BeforeEach
    void startWorkerWithGrants() throws IOException {
        for (String name : List.of("reader", "writer", "admin")) {
            Files.writeString(sandbox.file(name + ".token"), TOKEN + name);
        }
        grants = Files.writeString(sandbox.file("grants"), GRANTS);
        port = startWorker(Worker.builder().grants(grants), with(TOKEN));
        Rdmo owner = as("");
        owner.target("t").create("r", 64);
        owner.target("t").createRing("ring", 4096).createReader("first");
        owner.target("hidden").create("r", 64);
    }

    private Rdmo as(String grant) throws IOException {
        return connect(port, with(TOKEN + grant));
    }

    private static void assertRefused(String limit, ThrowingCallable... calls) {
        for (ThrowingCallable call : calls) {
            assertThatThrownBy(call).isInstanceOf(UnavailableException.class).hasMessageContaining(limit);
        }
    }

    private static ThrowingCallable[] administering(Rdmo rdmo) {
        Target target = rdmo.target("t");
        return new ThrowingCallable[] {
            () -> target.pause(PATIENCE),
            () -> target.pause("e", PATIENCE),
            target::resume,
            () -> target.dropEndpoint("e", PATIENCE),
            () -> target.region("ring").dropReader("first"),
            () -> target.dropRegion("r", PATIENCE),
            () -> rdmo.dropTarget("t", PATIENCE)
        };
    }

    @Test
    void aReaderReadsAndChangesNothing() throws IOException {
        Rdmo reader = as("reader");
        Target target = reader.target("t");

        assertThat(target.regions()).hasSize(2);
        assertThat(target.region("r").counter(0)).isZero();
        assertRefused("the grant reader is limited to read", administering(reader));
        assertRefused(
                "the grant reader is limited to read",
                () -> target.create("more", 8),
                () -> target.grow("r", 128),
                () -> target.region("ring").createReader("second"),
                () -> target.endpoint("e"),
                target::endpoint,
                () -> target.expose("exposed", Arena.ofAuto().allocate(64, 8)));
        assertThat(target.regions()).hasSize(2);
    }

    @Test
    void aReaderConsumesOnlyAsANamedReader() throws IOException {
        Target target = as("reader").target("t");
        Region words = target.region("r");
        Region plain = as("writer").target("t").createRing("plain", 4096);

        assertThat(words.guard(0).read(words, 8, new byte[8], PATIENCE)).isZero();
        assertThat(words.pointer(0, words).await(1, PATIENCE)).isZero();
        target.region("ring").reader("first").close();
        assertRefused("cannot consume a ring other than as a named reader", target.region("plain")::reader);
        plain.reader().close();
    }

    @Test
    void aWriterWritesCreatesAndExposesButDoesNotAdminister() throws IOException {
        Rdmo writer = as("writer");

        new Client(writer, "e").work();
        assertThat(writer.target("t").grow("r", 128).size()).isEqualTo(128);
        writer.target("new").expose("exposed", Arena.ofAuto().allocate(64, 8));
        assertRefused("the grant writer is limited to write", administering(writer));
        as("").target("new").dropRegion("exposed", PATIENCE);
    }

    @Test
    void anAdministratorDoesEverythingInItsTargets() throws Throwable {
        Rdmo admin = as("admin");
        admin.target("t").endpoint("e").close();

        for (ThrowingCallable call : administering(admin)) {
            call.call();
        }

        assertThat(sandbox.store().targetNames()).containsExactly("hidden");
    }

    @Test
    void aTargetThatIsNotGrantedIsNotListedAndIsRefusedAlikeWhetherItExistsOrNot() throws IOException {
        Rdmo admin = as("admin");

        assertThat(admin.targets()).containsExactly("t");
        for (String name : List.of("hidden", "absent")) {
            assertRefused(
                    "the grant admin is limited to target t",
                    () -> admin.target(name),
                    () -> admin.dropTarget(name, PATIENCE));
        }
        assertThat(sandbox.store().targetNames()).containsExactly("hidden", "t");
    }

    @Test
    void aReaderDoesNotCreateAGrantedTargetByAskingForIt() throws IOException {
        as("").dropTarget("t", PATIENCE);

        assertRefused("the grant reader is limited to read", () -> as("reader").target("t"));
        assertThat(sandbox.store().targetNames()).containsExactly("hidden");
    }

    @Test
    void aHandleFromBeforeAGrantWasNarrowedOpensNothing() throws IOException {
        Target target = as("writer").target("t");
        Region region = target.region("r");

        Files.writeString(grants, GRANTS.replace("t,new", "new"));

        String limit = "the grant writer is limited to target new";
        eventually().untilAsserted(() -> assertRefused(limit, () -> region.counter(0)));
        assertRefused(
                limit,
                () -> region.pointer(0, region).await(1, PATIENCE),
                () -> target.endpoint("e"),
                () -> target.expose("exposed", Arena.ofAuto().allocate(64, 8)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRemovedTokenStopsWorkingOnOpenLinksWhileOthersGoOn(boolean isOverFabric) throws IOException {
        FabricOptions writer = isOverFabric ? overFabric(TOKEN + "writer") : with(TOKEN + "writer");
        Client admin = new Client(as("admin"), "admin");
        Target target = connect(port, writer).target("t");
        Region region = target.region("r");
        Endpoint out = target.endpoint("e");
        out.add(region, 0, 1);
        out.flush(PATIENCE);

        Files.writeString(grants, GRANTS.replace("writer  write", "# writer  write"));

        eventually().untilAsserted(() -> assertRefused("another token", () -> region.counter(0)));
        // The link is kept busy, so it must notice without ever being idle.
        out.setEnqueueTimeout(Duration.ofSeconds(1));
        Deadline deadline = Deadline.after(PATIENCE);
        assertThatThrownBy(() -> {
                    while (!deadline.hasPassed()) {
                        out.add(region, 0, 1);
                    }
                })
                .hasMessageContaining("another token");
        awaitWarning("another token");
        admin.work();
    }

    @Test
    void aTokenIsChangedUnderLoadAndNoCallFails() throws Exception {
        Path atWorker = with(TOKEN).tokenFile().orElseThrow();
        Path atClient = Files.writeString(sandbox.file("client.token"), TOKEN);
        Client client = new Client(connect(port, FabricOptions.defaults().withTokenFile(atClient)), "steady");
        AtomicBoolean done = new AtomicBoolean();
        AtomicLong rounds = new AtomicLong();
        FutureTask<Void> load = start(() -> {
            while (!done.get()) {
                client.work();
                rounds.incrementAndGet();
            }
            return null;
        });
        try {
            Path next = Files.writeString(Path.of(atWorker + ".next"), TOKEN + "second");
            eventually().until(() -> sandbox.logged("tokens accepted now: 5").size() == 1);
            Files.writeString(atClient, TOKEN + "second");
            Files.move(next, atWorker, StandardCopyOption.ATOMIC_MOVE);
            eventually().until(() -> sandbox.logged("tokens accepted now: 4").size() == 1);
            long before = rounds.get();
            eventually().until(() -> rounds.get() > before + 20 || load.isDone());
        } finally {
            done.set(true);
        }
        load.get();

        Path old = Files.writeString(sandbox.file("old.token"), TOKEN);
        assertRefused("another token", connect(port, FabricOptions.defaults().withTokenFile(old))::targets);
        awaitWarning("another token");
    }
}
