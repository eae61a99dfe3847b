package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Endpoint;
import io.rdmo.NamedReader;
import io.rdmo.PendingException;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.RejectedException;
import io.rdmo.RingReader;
import io.rdmo.Status;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.fabric.Provider;
import io.rdmo.testing.Jvm;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Memory that its host exposes, takes away, and exposes again. Each test has a target of its own to halt. */
abstract class ExposeClauses extends Clauses {
    private Target apart;
    private Endpoint writer;
    private Rdmo host;

    ExposeClauses(Deployment deployment) {
        super(deployment);
    }

    @BeforeEach
    void makeATarget() {
        apart = deployment.initiator.target(deployment.newName("apart"));
        writer = open(apart, "writer");
    }

    @AfterEach
    void dropItsRegions() {
        for (Region region : apart.regions()) {
            apart.dropRegion(region.name(), PATIENCE);
        }
        if (host != null) {
            host.close();
        }
    }

    private Target newHost() {
        host = deployment.connect();
        return host.target(apart.name());
    }

    /** Returns once the worker has noticed. */
    private void takeAway() {
        host.close();
        awaitAbsence();
    }

    private void awaitAbsence() {
        deployment.sandbox.expectError("is not exposed");
        eventually()
                .untilAsserted(() -> assertThatThrownBy(() -> writer.flush(BRIEF))
                        .isInstanceOf(PendingException.class)
                        .hasMessageContainingAll("region far", "is not exposed"));
    }

    /** The region's first word points into the rest of it. */
    private static Pointer logIn(Region region) {
        return region.pointer(0, region).slice(8, region.size() - 8);
    }

    @ParameterizedTest(name = "in a file: {0}")
    @ValueSource(booleans = {false, true})
    void theSameMemoryExposedAgainCarriesOn(boolean inFile) throws IOException {
        MemorySegment memory = Deployment.memory(64);
        Path file = deployment.file(64);
        Function<Target, Region> expose = to -> inFile ? to.expose("far", file) : to.expose("far", memory);
        long generation = expose.apply(newHost()).generation();
        Pointer log = logIn(apart.region("far"));
        writer.append(log, bytes("before "));
        writer.flush(PATIENCE);

        takeAway();
        writer.append(log, bytes("away "));
        out.append(tail, bytes("another target goes on"));
        out.flush(PATIENCE);
        Region again = expose.apply(newHost());
        writer.append(log, bytes("after"));
        writer.flush(PATIENCE);

        assertThat(again.generation()).isEqualTo(generation);
        assertThat(text(logIn(again).bytes())).isEqualTo("before away after");
    }

    @Test
    void otherMemoryIsANewGenerationThatNoEarlierRequestReaches() {
        MemorySegment first = Deployment.memory(64);
        newHost().expose("far", first);
        Region old = apart.region("far");
        takeAway();
        long stale = writer.append(logIn(old), bytes("stale"));

        Region other = newHost().expose("far", Deployment.memory(64));
        writer.append(logIn(apart.region("far")), bytes("new"));

        assertRefused(writer, stale, Status.STALE_REGION, 1);
        assertThat(other.generation()).isNotEqualTo(old.generation());
        assertThat(text(logIn(other).bytes())).isEqualTo("new");
        assertSameBytes(first, new byte[64]);
    }

    @Test
    void aLinkRunsOverTheVeryProviderThatWasAskedForIfThereIsOne() throws IOException {
        String asked = deployment.transport.provider().orElse(null);
        if (asked == null) {
            assertThat(deployment.sandbox.logged("has region words in"))
                    .isNotEmpty()
                    .allMatch(line -> line.contains(" over its socket"));
            return;
        }
        boolean exists = Provider.present().stream().map(Provider::name).anyMatch(asked::equals);
        assertThat(deployment.sandbox.logged("has region words in"))
                .isNotEmpty()
                .allMatch(line -> line.contains(" over " + asked + (exists ? "" : ";ofi_rxm") + " on "));
    }

    @Test
    void eachEndOfALinkLocksNoMoreMemoryThanTheManualAllowsFor() throws IOException {
        long before = lockedKiB();
        newHost().expose("far", Deployment.memory(64));
        writer.add(apart.region("far"), 0, 1);
        writer.flush(PATIENCE);
        long eachEnd = deployment.transport.provider().orElse("tcp").startsWith("tcp") ? 0 : 20 << 10;
        assertThat(lockedKiB() - before).isLessThanOrEqualTo(2 * eachEnd);
    }

    private static long lockedKiB() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmPin:") || line.startsWith("VmLck:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }

    @Test
    void aNameThatIsTakenCannotBeExposed() {
        Region far = newHost().expose("far", Deployment.memory(64));
        apart.create("near", 64);

        assertThatThrownBy(() -> apart.expose("far", Deployment.memory(64)))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("far is exposed already");
        assertThatThrownBy(() -> apart.expose("near", Deployment.memory(64)))
                .isInstanceOf(IllegalArgumentException.class);
        writer.add(apart.region("far"), 0, 1);
        writer.flush(PATIENCE);
        assertThat(far.counter(0)).isOne();
    }

    @Test
    void oneRequestSpansARegionOfTheWorkersAndAnExposedOne() {
        Region exposed = newHost().expose("far", Deployment.memory(64));
        Region far = apart.region("far");
        Region near = apart.create("near", 64);
        writer.append(near.pointer(0, far).slice(16, 8), bytes("to far"));
        writer.append(far.pointer(0, near).slice(16, 8), bytes("to near"));
        writer.scatter(put(near, 24, "N").put(far, 24, bytes("F")).guard(far.guard(8)));
        writer.scatter(put(near, 25, "n").put(far, 25, bytes("f")).guard(near.guard(8)));
        writer.flush(PATIENCE);

        Region local = deployment.sandbox.open().target(apart.name()).region("near");
        assertThat(text(exposed.bytes().asSlice(16, 10))).isEqualTo("to far\0\0Ff");
        assertThat(text(local.bytes().asSlice(16, 10))).isEqualTo("to near\0Nn");
        assertThat(List.of(near.counter(0), exposed.counter(0))).containsExactly(6L, 7L);
        assertThat(List.of(near.counter(8), exposed.counter(8))).containsExactly(2L, 2L);
    }

    @Test
    void droppingARegionThatIsAwayLetsItsTargetGoOn() {
        MemorySegment memory = Deployment.memory(64);
        newHost().expose("far", memory);
        Region far = apart.region("far");
        Region near = apart.create("near", 64);
        takeAway();
        long lost = writer.add(far, 0, 1);
        writer.add(near, 0, 1);
        assertPending(writer, "is not exposed");
        assertThat(near.counter(0)).isZero();

        apart.dropRegion("far", PATIENCE);

        assertRefused(writer, lost, Status.UNKNOWN_REGION, 1);
        assertThat(near.counter(0)).isOne();
        assertThat(apart.regions()).containsExactly(near);
        assertSameBytes(memory, new byte[64]);
    }

    @Test
    void droppingARingFromElsewhereEndsItsReadersWait() throws Exception {
        Region exposed = newHost().exposeRing("far", Deployment.memory(1024));
        try (RingReader reader = exposed.reader()) {
            Future<Status> wait =
                    asleep(() -> assertThrows(RejectedException.class, () -> reader.next(PATIENCE.multipliedBy(10)))
                            .status());
            apart.dropRegion("far", PATIENCE);

            assertThat(resultOf(wait)).isEqualTo(Status.UNKNOWN_REGION);
        }
    }

    @Test
    void aThirdHostWaitsForPointersReadsWholeRowsAndWatchesAndConsumesARing() throws Exception {
        try (Jvm process = SleepingHost.start(deployment, apart.name())) {
            process.await("ready");
            Region far = apart.region("far");
            Pointer pointer = far.pointer(8, far).slice(100_000, 64);
            Future<Long> sleeper = meanwhile(() -> pointer.await(0, PATIENCE.multipliedBy(10)));
            assertThat(pointer.await(0, BRIEF)).isZero();
            writer.append(pointer, bytes("wake"));
            assertThat(resultOf(sleeper)).isEqualTo(4);

            InitiatorReadClauses.assertRowsAreWhole(this, writer, far.guard(0), far, 70_000);

            writer.push(apart.region("far-ring"), bytes("seen"));
            writer.flush(PATIENCE);
            List<String> tail = new ArrayList<>(List.of("tail", "far-ring", "--target", apart.name()));
            tail.addAll(List.of("--worker", deployment.address));
            if (Files.exists(deployment.transport.tokenFile())) {
                tail.addAll(
                        List.of("--token-file", deployment.transport.tokenFile().toString()));
            }
            assertThat(Commands.run(Map.of(), new ByteArrayOutputStream(), tail.toArray(String[]::new)))
                    .isEqualTo(new Commands.Result(0, "seen\n", ""));
            Region events = apart.region("far-ring");
            assertThat(events.createReader("a")).isTrue();
            tail.addAll(List.of("--consume", "--reader", "a"));
            assertThat(Commands.run(Map.of(), new ByteArrayOutputStream(), tail.toArray(String[]::new)))
                    .isEqualTo(new Commands.Result(0, "seen\n", ""));
            assertThat(events.readers()).containsExactly(new NamedReader("a", 16, 0, false));
            assertThat(events.dropReader("a")).isTrue();
            try (RingReader reader = events.reader()) {
                for (int number = 0; number < 30; number++) {
                    writer.push(events, pattern(number, 400));
                    writer.flush(PATIENCE);
                    assertThat(reader.next()).isTrue();
                    assertSameBytes(reader.payload(), pattern(number, 400));
                    reader.release();
                }
            }
            process.kill();
            awaitAbsence();
        }
    }

    @Test
    void theMemoryOfASleepingProcessIsWrittenAndReadThroughTheWorker() throws IOException {
        byte[] payload = pattern(1, SleepingHost.BYTES - 8);
        try (Jvm process = SleepingHost.start(deployment, apart.name())) {
            process.await("ready");
            Region far = apart.region("far");
            writer.append(logIn(far), payload);
            writer.flush(PATIENCE);

            byte[] read = new byte[payload.length];
            far.read(8, read);
            assertThat(read).isEqualTo(payload);
            assertThat(logIn(far).value()).isEqualTo(payload.length);
            assertThatThrownBy(far::bytes)
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("cannot be mapped here");

            process.kill();
            awaitAbsence();
            assertThatThrownBy(() -> far.counter(0))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("is not exposed");
        }
    }
}
