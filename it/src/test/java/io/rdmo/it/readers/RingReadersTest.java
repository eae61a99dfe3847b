package io.rdmo.it.readers;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.RingReader;
import io.rdmo.internal.memory.RingLayout;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
class RingReadersTest extends Fixture {
    private static final int LENGTHS = 66;

    @ParameterizedTest
    @EnumSource
    void recordsOfEachLengthComeOutWholeFromEachPlaceInTheRing(Language language) throws Exception {
        Random random = new Random(1);
        List<String> expected = new ArrayList<>();
        int[] tried = new int[CAPACITY / 8];
        long position = 0;
        try (Batch batch = out.batch()) {
            for (int left = tried.length * LENGTHS; left > 0; ) {
                int offset = (int) (position % CAPACITY);
                int length = 0;
                if (tried[offset / 8] < LENGTHS) {
                    length = tried[offset / 8]++;
                    left--;
                }
                byte[] payload = new byte[length];
                random.nextBytes(payload);
                batch.push(ring, payload);
                int size = 8 + Math.ceilDiv(length, 8) * 8;
                position += size + (offset + size > CAPACITY ? CAPACITY - offset : 0);
                expected.add(line(position, outId, payload));
            }
            batch.commit();
        }
        Driver reader = readerAt(0, language);

        reader.tell("consume", LONG_MILLIS, expected.size());

        for (String record : expected) {
            assertThat(reader.answer()).isEqualTo(record);
        }
        assertThat(reader.ask("next", 0)).startsWith("timeout");
        assertThat(peek(ring, RingLayout.HEAD)).isEqualTo(position);
    }

    @ParameterizedTest
    @EnumSource
    void theRecordsOfTwoEndpointsCarryTheirIdsAndKeepTheirOrder(Language language) throws Exception {
        Endpoint other = target.endpoint("other");
        String otherId = "" + idOf(other);
        Map<String, List<String>> expected = Map.of("" + outId, new ArrayList<>(), otherId, new ArrayList<>());
        Driver reader = readerAt(0, language);
        reader.tell("consume", LONG_MILLIS, 200);
        for (int i = 0; i < 100; i++) {
            out.push(ring, new byte[] {1, (byte) i});
            expected.get("" + outId).add("01%02x".formatted(i));
            other.push(ring, new byte[] {2, (byte) i});
            expected.get(otherId).add("02%02x".formatted(i));
        }

        Map<String, List<String>> found = new HashMap<>();
        for (int i = 0; i < 200; i++) {
            String[] fields = reader.answer().split(" ", -1);
            found.computeIfAbsent(fields[1], _ -> new ArrayList<>()).add(fields[2]);
        }

        assertThat(found).isEqualTo(expected);
    }

    @ParameterizedTest
    @EnumSource
    void afterAKillTheNextReaderGoesOnFromWhatWasReleased(Language language) throws Exception {
        push("one", "two", "three");
        Driver first = readerAt(0, language);
        assertThat(first.ask("next", 0)).isEqualTo(line(16, "one"));
        assertThat(first.ask("release")).isEqualTo("at 16");
        assertThat(first.ask("next", 0)).isEqualTo(line(32, "two"));

        first.close();

        Driver second = readerAt(16, language);
        assertThat(second.ask("next", 0)).isEqualTo(line(32, "two"));
        assertThat(second.ask("next", 0)).isEqualTo(line(48, "three"));
    }

    @ParameterizedTest
    @EnumSource
    void onlyTheEndOfARecordCanBeReleased(Language language) throws Exception {
        push("one", "two", "three", "four", "five");
        try (Driver earlier = readerAt(0, language)) {
            assertThat(List.of(earlier.ask("next", 0), earlier.ask("next", 0))).endsWith(line(32, "two"));
            assertThat(earlier.ask("close")).isEqualTo("closed");
        }
        Driver reader = readerAt(0, language);

        assertThat(reader.ask("release-to", 32)).isEqualTo("at 32");
        assertThat(reader.ask("next", 0)).isEqualTo(line(48, "three"));
        assertThat(reader.ask("next", 0)).isEqualTo(line(64, "four"));
        for (long wrong : new long[] {33, 40, 56, 72, 96, 48 + CAPACITY, Long.MAX_VALUE}) {
            assertThat(reader.ask("release-to", wrong)).startsWith("invalid").contains("no record at");
        }
        assertThat(reader.ask("release-to", 16)).isEqualTo("at 64");
        assertThat(peek(ring, RingLayout.HEAD)).isEqualTo(32);

        assertThat(reader.ask("release-to", 48)).isEqualTo("at 64");
        assertThat(peek(ring, RingLayout.HEAD)).isEqualTo(48);
        assertThat(reader.ask("next", 0)).isEqualTo(line(80, "five"));
    }

    @ParameterizedTest
    @EnumSource
    void aSecondReaderInAnyLanguageIsRefusedUntilTheFirstCloses(Language language) throws Exception {
        push("held");
        Driver first = readerAt(0, language);
        assertThat(first.ask("next", 0)).isEqualTo(line(16, "held"));
        String refusal = "already has a reader (process " + first.pid() + ")";

        for (Language second : Language.values()) {
            assertThat(start(second).ask("open", ring.path().orElseThrow()))
                    .startsWith("busy")
                    .endsWith(refusal);
        }
        assertThatThrownBy(ring::reader).hasMessageContaining(refusal);

        assertThat(first.ask("close")).isEqualTo("closed");
        try (RingReader java = ring.reader()) {
            assertThat(first.ask("open", ring.path().orElseThrow()))
                    .startsWith("busy")
                    .endsWith("(process " + ProcessHandle.current().pid() + ")");
            java.release(16);
        }
        assertThat(first.ask("open", ring.path().orElseThrow())).isEqualTo(openedAt(16));
    }

    @ParameterizedTest
    @EnumSource
    void aForkedChildIsNoReaderAndKeepsNoLock(Language language) throws Exception {
        push("one", "two");
        Driver reader = readerAt(0, language);
        assertThat(reader.ask("next", 0)).isEqualTo(line(16, "one"));

        assertThat(List.of(reader.ask("fork"), reader.answer())).allMatch(answer -> answer.startsWith("forked"));
        ProcessHandle parent = ProcessHandle.of(reader.pid()).orElseThrow();
        ProcessHandle child = parent.children().findAny().orElseThrow();
        sandbox.own(child::destroyForcibly);
        assertThatThrownBy(ring::reader).hasMessageContaining("(process " + parent.pid() + ")");
        parent.destroyForcibly();
        parent.onExit().join();

        assertThat(readerAt(0, language).ask("next", 0)).isEqualTo(line(16, "one"));
        assertThat(child.isAlive()).isTrue();
    }

    @Test
    void noMessageNamesADeadProcessAsTheReader() throws Exception {
        Driver dead = start(Language.C);
        dead.close();
        sandbox.own(ring.reader());
        poke(ring, RingLayout.PLAIN_READER_PID, dead.pid());

        for (Language language : Language.values()) {
            assertThat(start(language).ask("open", ring.path().orElseThrow()))
                    .startsWith("busy")
                    .doesNotContain("process");
        }
        assertThatThrownBy(ring::reader).hasMessageContaining("has a reader").hasMessageNotContaining("process");
    }

    @ParameterizedTest
    @EnumSource
    void aSleeperWaitsOnTheSignalAndAPushRingsIt(Language language) throws Exception {
        Driver reader = readerAt(0, language);
        assertThat(reader.ask("next", 0)).startsWith("timeout");
        assertThat(peek(ring, RingLayout.SIGNAL)).isZero();

        reader.tell("next", LONG_MILLIS);
        eventually().until(() -> wakeSleepers() == 1);
        assertThat(peek(ring, RingLayout.SIGNAL)).isOne();
        push("wake up");

        assertThat(reader.answer()).isEqualTo(line(16, "wake up"));
        eventually().until(() -> peek(ring, RingLayout.SIGNAL) >= 2);
        assertThat(reader.ask("next", 5)).startsWith("timeout");
    }

    @ParameterizedTest
    @EnumSource
    void aSleeperFindsARecordThatNobodyRangFor(Language language) throws Exception {
        Driver reader = readerAt(0, language);
        reader.tell("next", LONG_MILLIS);
        eventually().until(() -> wakeSleepers() == 1);

        poke(ring, RingLayout.DATA, RingLayout.frame(outId, 0));
        poke(ring, RingLayout.TAIL, 8);

        assertThat(reader.answer()).isEqualTo(line(8, ""));
    }

    /** Returns how many the kernel had asleep on the ring's signal. */
    private long wakeSleepers() {
        Linker linker = Linker.nativeLinker();
        MethodHandle syscall = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("syscall"),
                FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                Linker.Option.firstVariadicArg(1));
        long futex = System.getProperty("os.arch").equals("amd64") ? 202 : 98;
        long wake = 1;
        try (Arena arena = Arena.ofConfined()) {
            return (long) syscall.invokeExact(futex, map(ring, arena).address() + RingLayout.SIGNAL, wake, 100L);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aDroppedRingIsReportedOnceItIsDrained(Language language) throws Exception {
        Driver reader = readerAt(0, language);
        push("last");

        target.dropRegion("events", PATIENCE);

        assertThat(reader.ask("next", 0)).isEqualTo(line(16, "last"));
        assertThat(reader.ask("next", 0)).startsWith("dropped");
    }

    @ParameterizedTest
    @EnumSource
    void aSleeperHearsOfADrop(Language language) throws Exception {
        Driver reader = readerAt(0, language);
        reader.tell("next", LONG_MILLIS);
        eventually().until(() -> wakeSleepers() == 1);

        target.dropRegion("events", PATIENCE);

        assertThat(reader.answer()).startsWith("dropped");
    }

    @ParameterizedTest
    @EnumSource
    void aRingMadeAgainInTheSameFileIsDroppedForItsOldReader(Language language) throws Exception {
        Path file = sandbox.file("placed.region");
        ring = target.createRing("placed", 1001, file);
        Driver reader = readerAt(0, language);

        target.dropRegion("placed", PATIENCE);
        ring = target.createRing("placed", 1001, file);

        assertThat(reader.ask("next", 0)).startsWith("dropped");
        assertThat(reader.ask("close")).isEqualTo("closed");
        assertThat(reader.ask("open", file)).isEqualTo(openedAt(0));
        out.push(ring, "new".getBytes(UTF_8));
        assertThat(reader.ask("next", LONG_MILLIS)).isEqualTo(line(16, "new"));
    }

    @Test
    void pythonRefusesAProcessorThatReordersLoads() throws Exception {
        Driver reader = start(Language.PYTHON);
        assertThat(reader.ask("pretend", "aarch64")).isEqualTo("on aarch64");

        assertThat(List.of(
                        reader.ask("open", ring.path().orElseThrow()),
                        reader.ask("map", ring.path().orElseThrow(), ring.path().orElseThrow())))
                .allSatisfy(
                        answer -> assertThat(answer).startsWith("unsupported").contains("x86-64", "aarch64"));
    }
}
