package io.rdmo.it.remote;

import static io.rdmo.it.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.RefusedException;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.it.Sandbox;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Random;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SmokeTest {
    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    private Worker start(String address) throws IOException {
        return sandbox.own(
                Worker.builder().listen(address, FabricOptions.defaults()).start(sandbox.directory()));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyOpWorksAcrossARestartOfTheWorker(boolean exposes) throws IOException {
        Worker worker = start("127.0.0.1:0");
        String address = worker.address().orElseThrow();
        Rdmo rdmo = sandbox.own(Rdmo.connect(address));
        Target target = rdmo.target("t");
        Arena arena = Arena.ofAuto();
        Region words = exposes ? target.expose("words", arena.allocate(4096, 8)) : target.create("words", 4096);
        Region log = exposes ? target.expose("log", arena.allocate(32 << 20, 8)) : target.create("log", 32 << 20);
        Region ring = exposes ? target.exposeRing("ring", arena.allocate(1024, 8)) : target.createRing("ring", 1024);
        Pointer tail = words.pointer(0, log);
        byte[] all = new byte[20 << 20];
        new Random(1).nextBytes(all);
        Endpoint out = target.endpoint("e");
        int sent = 0;
        for (int round = 0; round < 128; round++) {
            try (Batch batch = out.batch()) {
                for (int i = 0; i < 2048; i++, sent += 64) {
                    batch.append(tail, all, sent, 64);
                }
                batch.add(words, 8, 3);
                batch.commit();
            }
            if (round == 60) {
                worker.close();
                start(address);
            }
        }
        out.flush(PATIENCE);
        MemorySegment large = arena.allocate(all.length - sent)
                .copyFrom(MemorySegment.ofArray(all).asSlice(sent));
        out.append(tail, large);
        large.fill((byte) 0);
        out.scatter(new Scatter().put(words, 24, new byte[] {7}).guard(words.guard(16)));
        out.append(words.pointer(32, log).slice(0, 1), new byte[2]);
        assertThat(assertThrows(RefusedException.class, () -> out.flush(PATIENCE)))
                .hasMessageContaining("slice of log");
        out.flush(PATIENCE);

        byte[] read = new byte[all.length];
        log.read(0, read);
        assertThat(tail.value()).isEqualTo(all.length);
        assertThat(java.util.Arrays.mismatch(read, all)).isEqualTo(-1);
        assertThat(words.counter(8)).isEqualTo(384);
        assertThat(words.counter(16)).isEqualTo(2);
        for (int i = 0; i < 200; i++) {
            out.push(ring, all, i, 40);
        }
        try (RingReader reader = (exposes ? ring : sandbox.open().target("t").region("ring")).reader()) {
            for (int i = 0; i < 200; i++) {
                assertThat(reader.next(PATIENCE)).isTrue();
                assertThat(reader.payload().get(JAVA_BYTE, 0)).isEqualTo(all[i]);
                assertThat(reader.endpoint()).isEqualTo("e");
                reader.release();
            }
        }
        out.close();
        assertThat(target.endpoint("e").sequence()).isEqualTo(128 * 2049 + 206);
        for (Region region : target.regions()) {
            target.dropRegion(region.name(), PATIENCE);
        }
        rdmo.close();
        if (exposes) {
            sandbox.expectError("is not on offer");
        }
    }
}
