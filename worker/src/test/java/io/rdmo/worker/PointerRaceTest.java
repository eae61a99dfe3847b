package io.rdmo.worker;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.memory.MappedMemory;
import io.rdmo.internal.store.Disk;
import io.rdmo.testing.Race;
import io.rdmo.testing.WorkerSandbox;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel.MapMode;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A pointer and the bytes that it publishes, with the worker and the owner on mappings of their own. */
class PointerRaceTest {
    private static final int PAYLOAD = 128;
    private static final int PAYLOAD_BYTES = 192;

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    private final MappedMemory memory = new MappedMemory((_, _) -> {});
    private Target target;
    private Region region;
    private Pointer pointer;

    @BeforeEach
    void map() throws IOException {
        target = sandbox.open().target("target");
        // Sparse, and so large that any round is a value that the pointer may hold.
        region = target.create("log", 1L << 40);
        pointer = region.pointer(0, region);
        memory.attach(1, Disk.map(region.path().orElseThrow(), 4096, MapMode.READ_WRITE, Arena.ofAuto()));
    }

    @Test
    void anOwnerThatSeesAPointerSeesItsPayload() throws Exception {
        long[] payload = new long[PAYLOAD_BYTES / Long.BYTES];
        MemorySegment source = MemorySegment.ofArray(payload);
        MemorySegment bytes = region.bytes();
        Race.overwriting(
                20_000,
                round -> {
                    Arrays.fill(payload, round);
                    memory.write(1, PAYLOAD, source, 0, PAYLOAD_BYTES);
                    memory.publish(1, 0, round);
                },
                pointer::value,
                _ -> Math.min(bytes.get(I64, PAYLOAD), bytes.get(I64, PAYLOAD + PAYLOAD_BYTES - Long.BYTES)));
    }

    @Test
    void aWorkerThatFetchesARewrittenPointerSeesWhatItsOwnerWroteBefore() throws Exception {
        MemorySegment bytes = region.bytes();
        Race.overwriting(
                20_000,
                round -> {
                    bytes.set(I64, PAYLOAD, round);
                    pointer.set(round);
                },
                () -> fetch(0),
                _ -> fetch(PAYLOAD));
    }

    private long fetch(long offset) {
        long[] word = new long[1];
        memory.fetch(1, offset, 0, (_, _, _, value) -> word[0] = value);
        return word[0];
    }

    @Test
    void aRealWorkerMovesAPointerOnlyOverAppendsThatAreThere() throws Exception {
        Pointer tail = target.create("tails", Long.BYTES).pointer(0, region);
        MemorySegment bytes = region.bytes();
        ByteBuffer payload = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        sandbox.startWorker();
        Endpoint endpoint = sandbox.own(target.endpoint("endpoint"));
        Race.appending(
                100,
                round -> endpoint.append(tail, payload.putLong(0, round).array()),
                () -> tail.value() / Long.BYTES,
                round -> round == 0 ? 0 : bytes.get(I64, (round - 1) * Long.BYTES));
    }
}
