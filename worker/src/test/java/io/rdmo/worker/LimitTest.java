package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Status;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LimitTest extends Fixture {
    private static final String TOO_MANY_BYTES =
            " rejected: TOO_LARGE: 8,388,609 bytes are more than the limit of 8,388,608";

    private static byte[] noise(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    @ParameterizedTest
    @ValueSource(ints = {8 * MIB - 1, 8 * MIB})
    void aRequestCarriesUpToEightMebibytes(int length) {
        sandbox.startWorker();
        byte[] payload = noise(length);

        out.append(tail, payload);
        out.scatter(new Scatter().put(log, 8 * MIB, payload));
        out.flush(PATIENCE);

        assertThat(tail.bytes().mismatch(MemorySegment.ofArray(payload))).isEqualTo(-1);
        assertThat(log.bytes().asSlice(8 * MIB, length).mismatch(MemorySegment.ofArray(payload)))
                .isEqualTo(-1);
    }

    @Test
    void aBatchHoldsEightMebibytesAndStillAFlush() {
        sandbox.startWorker();
        try (Batch batch = out.batch()) {
            batch.append(tail, new byte[8 * MIB - 1]);
            batch.append(tail, bytes("a"));
            assertRejected(() -> batch.append(tail, bytes("b")), Status.TOO_LARGE, "append" + TOO_MANY_BYTES);
            assertRejected(() -> batch.scatter(put(table, 0, "b")), Status.TOO_LARGE, "scatter" + TOO_MANY_BYTES);
            batch.flush(PATIENCE);
        }

        assertThat(text(log, 8 * MIB - 2, 3)).isEqualTo(".a.");
    }

    @ParameterizedTest
    @ValueSource(ints = {65_535, 65_536})
    void aScatterHasUpTo65536EntriesEvenWithTheMostPayload(int count) {
        sandbox.startWorker();
        byte[] payload = noise(count * 128);
        Scatter scatter = new Scatter();
        for (int i = count - 1; i >= 0; i--) {
            scatter.put(log, i * 128L, payload, i * 128, 128);
        }
        if (count == 65_536) {
            assertRejected(
                    () -> scatter.put(log, 0, new byte[0]),
                    Status.TOO_LARGE,
                    "scatter rejected: TOO_LARGE: 65,537 entries are more than the limit of 65,536");
        }

        out.scatter(scatter);
        out.flush(PATIENCE);

        assertThat(log.bytes().asSlice(0, payload.length).mismatch(MemorySegment.ofArray(payload)))
                .isEqualTo(-1);
    }

    @Tag("slow")
    @Test
    void aTargetHasUpTo4096Regions() {
        for (int count = 3; count < 4096; count++) {
            target.create("r" + count, 8);
        }

        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.create("more", 8))
                .withMessage("target collector already has 4096 regions, which is the limit");
        assertThat(target.create("table", 64)).isEqualTo(table);
        target.dropRegion("table", PATIENCE);
        Region more = target.create("more", 8);
        sandbox.startWorker();
        out.scatter(put(more, 0, "a").put(target.region("r4095"), 0, bytes("b")));
        out.flush(PATIENCE);
        assertThat(text(more, 0, 1) + text(target.region("r4095"), 0, 1)).isEqualTo("ab");
    }

    @Tag("slow")
    @Test
    void aTargetHasUpTo1024LiveEndpoints() throws IOException {
        TargetStore store = sandbox.store().target("collector");
        for (int live = 1; live <= 1022; live++) {
            sandbox.own(store.endpoint("e" + live).lockAsWriter(false));
        }
        Endpoint last = target.endpoint("last");

        assertThat(assertThrows(UnavailableException.class, () -> target.endpoint("more")))
                .hasMessage(
                        "cannot open endpoint more of target collector: 1024 endpoints are open, which is the limit");
        assertThat(store.endpointNames()).hasSize(1024);
        last.close();
        Endpoint more = target.endpoint("more");
        sandbox.startWorker();
        more.append(tail, bytes("a"));
        more.flush(PATIENCE);
        assertThat(text(tail)).isEqualTo("a");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 63, 64})
    void aNameHasUpTo64Characters(int length) {
        sandbox.startWorker();
        String name = "_Az09.-".repeat(10).substring(0, length);
        Target named = rdmo.target(name);
        Region region = named.create(name, 1);
        Endpoint endpoint = named.endpoint(name);

        endpoint.scatter(put(region, 0, "a"));
        endpoint.flush(PATIENCE);

        assertThat(text(named.region(name), 0, 1)).isEqualTo("a");
        String tooLong = name + "x".repeat(65 - length);
        assertThatIllegalArgumentException().isThrownBy(() -> rdmo.target(tooLong));
        assertThatIllegalArgumentException().isThrownBy(() -> named.create(tooLong, 1));
        assertThatIllegalArgumentException().isThrownBy(() -> named.endpoint(tooLong));
    }

    @Tag("slow")
    @Test
    void aFullBacklogTakesNothingAndLosesNeitherABatchNorAFence() throws Exception {
        out.setEnqueueTimeout(MOMENT);
        Endpoint other = target.endpoint("other");
        appendTooMuch(out);
        long appended = fillBacklog();
        long sequence = out.sequence();

        assertThat(assertThrows(UnavailableException.class, () -> out.fence().scatter(put(table, 8, "done"))))
                .hasMessage("nothing was enqueued: timed out after 20ms waiting for room in the 256 MiB backlog of"
                        + " endpoint sensor of target collector: no worker is running");
        assertThrows(UnavailableException.class, () -> out.flush(MOMENT));
        assertThat(other.scatter(put(table, 0, "x"))).isEqualTo(1);
        try (Batch batch = out.batch()) {
            batch.scatter(put(table, 8, "done"));
            batch.append(tail, bytes("kept"));
            batch.checkpoint(9);
            assertThrows(UnavailableException.class, batch::commit);
            assertThrows(UnavailableException.class, batch::startFlush);
            assertThat(batch.size()).isEqualTo(2);
            assertThat(out.sequence()).isEqualTo(sequence);
            assertThat(out.checkpoint()).isEmpty();

            out.setEnqueueTimeout(PATIENCE);
            sandbox.startWorker();
            batch.commit();
        }

        assertThat(refusalOf(out).count()).isEqualTo(2);
        assertThat(text(table, 8, 4)).isEqualTo("....");
        assertThat(text(log, appended, 5)).isEqualTo("kept.");
        assertThat(out.checkpoint()).hasValue(9);
    }

    /** Fills it to the very byte, after one append of 3 bytes, and returns how much payload that took. */
    private long fillBacklog() {
        int framing = 56 + 8 + 32;
        byte[] payload = new byte[8 * MIB];
        long room = 256L * MIB - (framing + 3);
        long appended = 0;
        for (; room > framing + payload.length; room -= framing + payload.length) {
            out.append(tail, payload);
            appended += payload.length;
        }
        int last = (int) room - framing;
        assertThrows(UnavailableException.class, () -> out.append(tail, payload, 0, last + 1));
        out.append(tail, payload, 0, last);
        return appended + last;
    }
}
