package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Endpoint;
import io.rdmo.RefusedException;
import io.rdmo.Status;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.store.GapFile;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Damage to a queue halts its endpoint alone, and skipping it loses only the batches that it touched. */
class QueueDamageTest extends StorageFixture {
    private static final String HALTED = "endpoint sensor of target default is halted: ";

    @FunctionalInterface
    private interface Spoiling {
        void spoil(Stored.Place batch) throws IOException;
    }

    /** What is done to a queue of two files, with batches 1 to 4 and 5 to 8, from the first that it loses. */
    enum Harm {
        BAD_CHECKSUM(6, 6, batch -> batch.put(500, 0x0bad)),
        BAD_CHECKSUM_OF_THE_FIRST(1, 1, batch -> batch.put(500, 0x0bad)),
        BAD_CHECKSUM_OF_THE_LAST(8, 8, batch -> batch.put(500, 0x0bad)),
        ZEROED_LENGTH(6, 6, batch -> batch.put(0, 0)),
        ZEROED_LENGTH_IN_A_FINISHED_FILE(2, 2, batch -> batch.put(0, 0)),
        ZEROED_LENGTH_AT_THE_END_OF_A_FINISHED_FILE(4, 4, batch -> batch.put(0, 0)),
        ZEROED_LENGTH_AT_THE_START_OF_A_FILE(5, 5, batch -> batch.put(0, 0)),
        ZEROED_LENGTH_OF_THE_LAST(8, 8, batch -> batch.put(0, 0)),
        HUGE_LENGTH(6, 6, batch -> batch.put(0, 0x3fff_fff0)),
        LENGTH_THAT_HIDES_THE_REST(6, 6, batch -> batch.put(0, 0x4010_0000)),
        INCOMPLETE_HEADER(6, 6, batch -> batch.put(0, 0x8000_0000)),
        IMPOSSIBLE_LENGTH(6, 6, batch -> batch.put(8, 2)),
        OPENED_AGAIN(6, 6, batch -> batch.put(0, 0x2000_0000)),
        MISSING_FIRST_FILE(1, 4, batch -> Files.delete(batch.file())),
        MISSING_LAST_FILE(5, 8, batch -> Files.delete(batch.file())),
        CUT_FIRST_FILE(3, 4, batch -> Stored.cut(batch.file(), batch.offset() + 100)),
        CUT_LAST_FILE(7, 8, batch -> Stored.cut(batch.file(), batch.offset() + 100)),
        EMPTIED_FILE(5, 8, batch -> Stored.cut(batch.file(), 0));

        private final int first;
        private final int last;

        @SuppressWarnings("ImmutableEnumChecker") // None has any state.
        private final Spoiling spoiling;

        Harm(int first, int last, Spoiling spoiling) {
            this.first = first;
            this.last = last;
            this.spoiling = spoiling;
        }
    }

    private Stored.Place batch(int number) throws IOException {
        return Stored.batches(queue()).get(number - 1);
    }

    private Path spoil(Harm harm) throws IOException {
        Stored.Place batch = batch(harm.first);
        harm.spoiling.spoil(batch);
        return batch.file();
    }

    private void assertHalted(Harm harm, Path file) throws IOException {
        sandbox.expectError(HALTED + file);
        awaitStatus("the endpoint is halted: " + file, "requests " + harm.first + " to 8 cannot run", "--skip-damage");
        assertServed(target);
        assertThat(logged()).isEqualTo(numbers(1, harm.first - 1));
    }

    private void assertSkipped(Harm harm, Path file) {
        String gap = "lost requests " + harm.first + " to " + harm.last + ": " + file;
        assertThat(skipDamage()).containsOnlyOnce("gap in endpoint sensor").contains(gap);
        assertThat(rdmo("status")).contains(gap);
        assertThat(skipDamage()).contains("found no damage");
    }

    private void assertGoesOn(Harm harm, Endpoint out) {
        send(out, 9, 9);
        out.fence().append(tail, record(666));
        RefusedException loss = assertThrows(RefusedException.class, () -> out.flush(PATIENCE));

        assertThat(loss.sequence()).isEqualTo(harm.first);
        assertThat(loss.count()).as("the lost requests and the fenced one").isEqualTo(harm.last - harm.first + 2);
        out.fence().append(tail, record(10));
        out.flush(PATIENCE);
        assertThat(logged())
                .isEqualTo(numbers(
                        1, 10, IntStream.rangeClosed(harm.first, harm.last).toArray()));
        assertThat(rdmo("status")).doesNotContain("halted");
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource
    void damageWhileNoWorkerRunsHaltsOnlyItsEndpointUntilItIsSkipped(Harm harm) throws IOException {
        sendAndClose(1, 4);
        sendAndClose(5, 8);
        Path file = spoil(harm);
        sandbox.startWorker();
        assertHalted(harm, file);
        sandbox.stopWorker();

        assertSkipped(harm, file);

        sandbox.startWorker();
        assertGoesOn(harm, target.endpoint("sensor"));
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource
    void damageDuringAPauseIsSkippedUnderALiveWorkerAndWriter(Harm harm) throws IOException {
        sandbox.startWorker();
        target.pause(PATIENCE);
        sendAndClose(1, 4);
        Endpoint out = target.endpoint("sensor");
        send(out, 5, 8);
        Path file = spoil(harm);
        target.resume();
        assertHalted(harm, file);

        assertSkipped(harm, file);

        assertGoesOn(harm, out);
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(ints = {0, 8, 0x3fff_fff0, 0x8000_0000})
    void aLiveWriterIsNotLedAstrayByTheLengthOfItsLastBatch(int header) throws IOException {
        Endpoint out = target.endpoint("sensor");
        send(out, 1, 3);
        batch(3).put(0, header);
        send(out, 4, 5);

        assertThat(skipDamage()).contains("lost requests 3 to 3");

        apply(5);
        assertThat(logged()).containsExactly(1, 2, 4, 5);
    }

    @Test
    void aLiveWriterIsNotLedAstrayByBytesAfterItsLastBatch() throws IOException {
        Endpoint out = target.endpoint("sensor");
        send(out, 1, 3);
        batch(3).put((batch(3).length() + 7) & ~7, 0x3fff_fff0);
        send(out, 4, 5);

        apply(5);

        assertThat(logged()).isEqualTo(numbers(1, 5));
    }

    @Test
    void aFencedRequestAfterAGapIsRefusedAsABrokenFence() throws IOException {
        Endpoint out = target.endpoint("sensor");
        send(out, 1, 2);
        long flush = out.startFlush();
        out.fence().append(tail, record(3));
        batch(2).put(500, 0x0bad);
        skipDamage();
        sandbox.startWorker();

        RefusedException loss = assertThrows(RefusedException.class, () -> out.awaitFlush(flush, PATIENCE));
        RefusedException fenced = assertThrows(RefusedException.class, () -> out.flush(PATIENCE));

        assertThat(List.of(loss.sequence(), fenced.sequence())).containsExactly(2L, 4L);
        assertThat(fenced.status()).isEqualTo(Status.FENCE_BROKEN);
        assertThat(logged()).containsExactly(1);
    }

    @Test
    void oneSkipRecordsAGapForEachDamage() throws IOException {
        sendAndClose(1, 8);
        batch(6).put(0, 0);
        batch(3).put(500, 0x0bad);

        assertThat(skipDamage()).containsSubsequence("lost requests 3 to 3", "lost requests 6 to 6");

        apply(8);
        assertThat(logged()).isEqualTo(numbers(1, 8, 3, 6));
    }

    @Test
    void damageThatIsFoundLaterMayLieBeforeARecordedGap() throws IOException {
        sendAndClose(1, 8);
        batch(6).put(500, 0x0bad);
        skipDamage();
        batch(3).put(500, 0x0bad);

        assertThat(skipDamage()).containsOnlyOnce("gap in").contains("lost requests 3 to 3");

        apply(8);
        assertThat(logged()).isEqualTo(numbers(1, 8, 3, 6));
    }

    @Test
    void aSkipStopsBeforeItWouldForgetAGapThatTheWorkerNeeds() throws IOException {
        sendAndClose(1, 4);
        batch(2).put(500, 0x0bad);
        skipDamage();
        GapFile gaps = store.endpoint("sensor").gaps();
        byte[] one = Files.readAllBytes(path("endpoints/sensor/gaps"));
        ByteBuffer full =
                ByteBuffer.allocate(20 + GapFile.MAX_GAPS * (one.length - 20)).put(one, 0, 20);
        while (full.hasRemaining()) {
            full.put(one, 20, one.length - 20);
        }
        CRC32C crc = new CRC32C();
        crc.update(full.position(20));
        Files.write(
                path("endpoints/sensor/gaps"),
                full.order(ByteOrder.LITTLE_ENDIAN)
                        .putInt(16, (int) crc.getValue())
                        .array());
        batch(4).put(500, 0x0bad);

        assertThat(Commands.run(sandbox.directory(), "resume", "--skip-damage").err())
                .contains("let a worker get past those, then skip again");
        sandbox.expectError(HALTED);
        sandbox.startWorker();
        awaitStatus("requests 4 to 4 cannot run");
        awaitApplied(3);
        assertThat(skipDamage()).contains("lost requests 4 to 4");

        awaitApplied(4);
        assertThat(logged()).containsExactly(1, 3);
        assertThat(gaps.read()).hasSize(GapFile.MAX_GAPS);
    }

    @Test
    void chroniclesMetadataFileIsNeverNeededAgain() throws IOException {
        sendAndClose(1, 4);
        Stored.write(batch(1).file().resolveSibling("metadata.cq4t"), 0, record(0));
        sendAndClose(5, 8);

        apply(8);

        assertThat(logged()).isEqualTo(numbers(1, 8));
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(ints = {0, 0x8000_0000, 0x7fff_fff0, 300})
    void aDamagedHeaderOfAFileLosesNoRequest(int header) throws IOException {
        sendAndClose(1, 4);
        sendAndClose(5, 8);
        Path file = batch(5).file();
        Stored.putInt(file, 0, header);
        sandbox.expectError(HALTED);
        sandbox.startWorker();
        awaitStatus("the endpoint is halted: " + file, "requests 5 to 8 cannot run");

        assertThat(skipDamage()).contains("no request was lost: " + file);

        target.endpoint("sensor").flush(PATIENCE);
        assertThat(logged()).isEqualTo(numbers(1, 8));
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 4})
    void damageToHistoryAloneHaltsNothing(int number) throws IOException {
        Endpoint out = target.endpoint("sensor");
        send(out, 1, 4);
        apply(4);
        batch(number).put(500, 0x0bad);
        send(out, 5, 6);

        assertThat(skipDamage()).contains("found no damage");
        sandbox.startWorker();
        out.flush(PATIENCE);

        assertThat(logged()).isEqualTo(numbers(1, 6));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBatchOfANewerVersionIsNeverSkipped(boolean followsDamage) throws IOException {
        sendAndClose(1, 1);
        sendAndClose(2, 3);
        Path newer = batch(2).file();
        Path older = batch(1).file();
        int first = batch(1).offset();
        int claim = Stored.claimBefore(batch(2));
        Stored.putInt(newer, claim + 4L, ~3);
        Stored.putInt(newer, claim + 8L, 3);
        String refusal = newer + " at offset " + claim + ": the batch has format version 3";
        if (followsDamage) {
            Stored.putInt(older, first + 500L, 0x0bad);
        }

        Commands.Result skip = Commands.run(sandbox.directory(), "resume", "--skip-damage");

        assertThat(skip.status()).isEqualTo(3);
        assertThat(skip.err()).contains(refusal);
        assertThat(store.endpoint("sensor").gaps().read()).isEmpty();
        sandbox.expectError(HALTED);
        sandbox.startWorker();
        awaitStatus(refusal);
        assertServed(target);
        assertThat(logged()).isEqualTo(numbers(1, followsDamage ? 0 : 1));
    }

    static LongStream seeds() {
        return LongStream.rangeClosed(1, Long.getLong("rdmo.damage.seeds", 12));
    }

    @Tag("slow")
    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void randomDamageLosesExactlyTheBatchesThatItTouches(long seed) throws IOException {
        Random random = new Random(seed * 0x9E37_79B9_7F4A_7C15L);
        sendAndClose(1, 10);
        sendAndClose(11, 20);
        List<Stored.Place> batches = Stored.batches(queue());
        List<byte[]> whole = new ArrayList<>();
        for (Stored.Place batch : batches) {
            whole.add(Stored.read(batch.file(), batch.offset(), batch.length()));
        }
        for (int harms = 1 + random.nextInt(6); harms > 0; harms--) {
            Stored.Place near = batches.get(random.nextInt(batches.size()));
            int offset = near.offset() + (random.nextBoolean() ? random.nextInt(4) : random.nextInt(-200, 1100));
            if (random.nextBoolean()) {
                Stored.write(near.file(), offset, new byte[1 << random.nextInt(12)]);
            } else {
                Stored.putInt(near.file(), offset, Stored.getInt(near.file(), offset) ^ (1 << random.nextInt(8)));
            }
            if (random.nextInt(3) == 0) {
                skipDamage();
            }
        }
        List<Integer> untouched = new ArrayList<>();
        for (int i = 0; i < batches.size(); i++) {
            Stored.Place batch = batches.get(i);
            if (Arrays.equals(whole.get(i), Stored.read(batch.file(), batch.offset(), batch.length()))) {
                untouched.add(i + 1);
            }
        }

        skipDamage();
        sendAndClose(21, 21);
        apply(21);

        untouched.add(21);
        assertThat(logged()).isEqualTo(untouched);
        assertThat(rdmo("status", "--json")).contains("\"refused\":" + (21 - untouched.size()) + ",");
    }
}
