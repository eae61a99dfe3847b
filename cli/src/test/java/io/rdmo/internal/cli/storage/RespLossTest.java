package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.store.Disk;
import io.rdmo.testing.Cells;
import io.rdmo.testing.RespClient;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A Redis client outlives the worker's host, so a flush must tell it of writes that were answered and may be gone. */
@Tag("slow")
class RespLossTest extends StorageFixture {
    private static final String LAST = "RDMO.LAST default/sensor";
    private static final String FLUSH = "RDMO.FLUSH default/sensor";

    private boolean sync = true;

    private void start() {
        sandbox.startWorker(Worker.builder().sync(sync).resp(address()));
    }

    private void restart() {
        sandbox.stopWorker();
        start();
    }

    private String address() {
        return "unix:" + sandbox.file("resp.sock");
    }

    private RespClient connect() {
        return sandbox.own(new RespClient(address()));
    }

    /** Each call has a connection of its own, as it may in a pool. */
    private String call(String line) {
        return connect().text(line);
    }

    private static String append(Object number, Object payload) {
        return "RDMO.APPEND default/sensor " + number + " tails 0 log " + payload;
    }

    private void write(int first, int last) {
        for (int number = first; number <= last; number++) {
            assertThat(call(append(number, number))).isEqualTo(Integer.toString(number));
        }
    }

    private static String lostFrom(int number) {
        return "-REFUSED MAYBE_LOST number=" + number + " count=0 ";
    }

    private void assertLog(String expected) {
        assertThat(call("RDMO.COUNTER default/tails 0")).isEqualTo(Integer.toString(expected.length()));
        assertThat(call("RDMO.READ default/log 0 " + expected.length())).isEqualTo(expected);
    }

    private void reboot() throws IOException {
        Cells.set(countersFile(), Cells.COUNTERS_BOOT, Cells.ANOTHER_BOOT);
    }

    /** Writes 1 and 2 are flushed, and 3 to 5 only answered. The disk keeps some, and the counters may show the rest. */
    private void cutPower(int kept, boolean areCountersCurrent) throws IOException {
        start();
        write(1, 2);
        assertThat(call(FLUSH)).isEqualTo("+OK");
        target.pause(PATIENCE);
        byte[] counters = Files.readAllBytes(countersFile());
        write(3, 5);
        counters = areCountersCurrent ? Files.readAllBytes(countersFile()) : counters;
        sandbox.stopWorker();

        for (Stored.Place lost : Stored.batches(queue()).reversed().subList(0, 5 - kept)) {
            Stored.write(lost.file(), lost.offset(), new byte[lost.length()]);
        }
        Stored.write(countersFile(), 0, counters);
        reboot();
        target.resume();
        if (!sync) {
            Cells.set(path("control"), Cells.CONTROL_UNFORCED_BOOT, Cells.ANOTHER_BOOT);
            rdmo("resume");
        }
        start();
    }

    @ParameterizedTest(name = "sync {0}, kept {1}, counters current {2}")
    @CsvSource({"true, 2, false", "true, 2, true", "true, 3, true", "true, 5, false", "false, 2, false"})
    void eachFlushReportsPowerLossUntilTheProducerHasResumedAndNoResendCountsTwice(
            boolean isSync, int kept, boolean areCountersCurrent) throws IOException {
        sync = isSync;
        cutPower(kept, areCountersCurrent);

        assertThat(call(FLUSH)).startsWith(lostFrom(kept + 1));
        assertThat(call(FLUSH + " --after 2")).startsWith(lostFrom(kept + 1));
        assertLog("12345".substring(0, kept));
        sandbox.stopWorker();
        reboot();
        start();
        assertThat(call(FLUSH)).startsWith(lostFrom(kept + 1));
        assertThat(call(append(2, 2))).startsWith("-UNKNOWN NUMBER_EXPIRED next=" + (kept + 1));
        assertThat(call(append(7, 7))).startsWith("-REJECTED NUMBER_SKIPPED next=" + (kept + 1));

        assertThat(call(LAST)).isEqualTo(Integer.toString(kept));
        write(kept + 1, 5);
        write(kept + 1, 5);
        assertThat(call(FLUSH)).isEqualTo("+OK");
        restart();
        assertThat(call(FLUSH)).isEqualTo("+OK");
        assertLog("12345");
    }

    @Test
    void theResendOfALostWriteDoesNotHideTheLossOfThoseAfterIt() throws IOException {
        cutPower(2, false);
        assertThat(call(append(3, 3) + " --fence --flush"))
                .as("it vouches only for 1 to 3")
                .isEqualTo("3");
        assertThat(call(FLUSH)).startsWith(lostFrom(3));
    }

    @Test
    void aLookAtTheLastNumberHidesNothingButAProducerThatStartsThereIsNotTold() throws IOException {
        cutPower(2, false);
        assertThat(call(LAST)).isEqualTo("2");
        assertThat(call(FLUSH)).startsWith(lostFrom(3));

        restart();
        assertThat(call(LAST)).isEqualTo("2");
        write(3, 5);
        assertThat(call(FLUSH)).isEqualTo("+OK");
    }

    @Test
    void aProducerWithNothingLeftToSendFlushesWhereItHasAsked() throws IOException {
        cutPower(5, true);
        assertThat(connect().pipeline(LAST, FLUSH)).containsExactly(5L, "+OK");
        assertThat(call(FLUSH)).isEqualTo("+OK");
    }

    @Test
    void aWriterWithStarsIsToldThoughItsWritesHaveTakenTheLostNumbers() throws IOException {
        cutPower(4, false);
        assertThat(call(append("*", "done") + " --fence")).startsWith("-REJECTED FENCE_BROKEN");
        assertThat(call(append("*", "x"))).isEqualTo("5");
        assertThat(call(append("*", "refused") + " --slice 0 1")).isEqualTo("6");
        restart();
        assertThat(HexFormat.of().formatHex(Stored.read(path("endpoints/sensor/memo"), 64, 16)))
                .as("the memo's version, and that a star has come")
                .isEqualTo("52444d4f525350310100000000000000");
        assertThat(connect().pipeline(LAST, FLUSH).getLast()).asString().startsWith(lostFrom(5));
        assertThat(call(append("*", "y") + " --flush")).startsWith(lostFrom(5));
        assertThat(call(append(8, "z") + " --flush")).startsWith(lostFrom(5));

        assertThat(call(LAST)).isEqualTo("8");
        assertThat(call(FLUSH)).startsWith("-REFUSED REGION_FULL number=6 ");
        assertThat(call(append("*", "done") + " --fence --flush")).isEqualTo("9");
        assertLog("1234xyzdone");
    }

    @Test
    void aSecondPowerLossDoesNotHideThatStarsHaveTakenTheNumbersOfTheFirst() throws IOException {
        cutPower(4, false);
        assertThat(call(append("*", "x"))).isEqualTo("5");
        byte[] counters = Files.readAllBytes(countersFile());
        sandbox.stopWorker();
        Stored.write(countersFile(), 0, counters);
        reboot();
        start();

        assertThat(connect().pipeline(LAST, FLUSH).getLast()).asString().startsWith(lostFrom(5));
        assertThat(connect().pipeline(LAST, FLUSH)).containsExactly(5L, "+OK");
    }

    @Test
    void aBacklogThatIsFoundShortAfterACleanStopAndARebootIsReported() throws IOException {
        start();
        target.pause(PATIENCE);
        write(1, 3);
        sandbox.stopWorker();
        Stored.Place lost = Stored.batches(queue()).getLast();
        Stored.write(lost.file(), lost.offset(), new byte[lost.length()]);
        reboot();
        target.resume();
        start();

        assertThat(call(FLUSH)).startsWith(lostFrom(3));
        assertLog("12");
    }

    @ParameterizedTest(name = "sync {0}")
    @ValueSource(booleans = {false, true})
    void aRebootAfterACleanStopTakesNeitherWritesNorTheWindow(boolean isSync) throws IOException {
        sync = isSync;
        start();
        write(1, 2);
        target.pause(PATIENCE);
        write(3, 4);
        sandbox.stopWorker();
        reboot();
        target.resume();
        start();

        write(1, 4);
        assertThat(call(FLUSH)).isEqualTo("+OK");
        assertLog("1234");
    }

    /** The backup has writes 1 and 2, and lacks 3, 4 and the endpoint {@code newer}. */
    private void restore(boolean isExport) throws Exception {
        Path backup = sandbox.file("backup");
        start();
        write(1, 2);
        assertThat(call(FLUSH)).isEqualTo("+OK");
        if (isExport) {
            rdmo("export", backup.toString(), "--all");
        } else {
            sandbox.stopWorker();
            assertThat(new ProcessBuilder("cp", "-a", sandbox.directory().toString(), backup.toString())
                            .start()
                            .waitFor())
                    .isZero();
            start();
        }
        write(3, 4);
        assertThat(call("RDMO.ADD default/newer * tails 8 1 --flush")).isEqualTo("1");
        sandbox.stopWorker();
        Files.move(sandbox.directory(), sandbox.file("old"));
        Files.move(backup, sandbox.directory());
        start();
    }

    @ParameterizedTest(name = "an export: {0}")
    @ValueSource(booleans = {false, true})
    void aRestoreIsReportedEvenForAnEndpointThatIsNewerThanTheBackup(boolean isExport) throws Exception {
        restore(isExport);

        assertThat(call(FLUSH)).startsWith(lostFrom(3));
        assertThat(call(append(2, 2))).startsWith("-UNKNOWN NUMBER_EXPIRED next=3 ");
        assertThat(call(LAST)).isEqualTo("2");
        write(3, 4);
        assertThat(call(FLUSH)).isEqualTo("+OK");
        assertLog("1234");

        assertThat(call("RDMO.FLUSH default/newer")).startsWith(lostFrom(1));
        assertThat(connect().pipeline("RDMO.LAST default/unused", "RDMO.FLUSH default/unused"))
                .containsExactly(0L, "+OK");
        assertThat(Disk.list(path("endpoints"))).containsExactly(path("endpoints/sensor"));
        assertThat(call("RDMO.ADD default/newer * tails 8 1")).isEqualTo("1");
        restart();
        assertThat(call("RDMO.FLUSH default/newer")).startsWith(lostFrom(1));
        assertThat(call("RDMO.LAST default/newer")).isEqualTo("1");
        assertThat(call("RDMO.FLUSH default/newer")).isEqualTo("+OK");

        assertThat(call("RDMO.ADD default/second * tails 8 1 --flush")).startsWith(lostFrom(1));
        assertThat(call("RDMO.ADD default/fresh 1 tails 8 1")).isEqualTo("1");
        assertThat(call("RDMO.FLUSH default/fresh")).isEqualTo("+OK");
    }
}
