package io.rdmo.internal.cli;

import static io.rdmo.internal.memory.Layouts.I8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.os.Boot;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

class RemoteHistoryTest extends ListeningTest {
    @Test
    void memoryOnAnotherHostIsRebuiltFromTheDirectoryAndComparedThroughTheWorker() throws IOException {
        done("region", "create", "tails", "--size", "8");
        try (Arena arena = Arena.ofShared();
                Rdmo rdmo = Rdmo.connect(address, FabricOptions.defaults())) {
            MemorySegment memory = arena.allocate(16, 8);
            rdmo.target("default").expose("log", memory);
            piped(append("hello"), far("send --endpoint far")).expect(Exit.DONE);

            assertThat(done("inspect")).contains("far:1 (" + Boot.process() + ") APPLIED", "log@0+5");
            done("replay", "--out", scratch.resolve("out").toString());
            assertThat(scratch.resolve("out/log")).hasContent("hello" + "\0".repeat(11));
            assertThat(rdmo("replay", "--verify").expect(Exit.UNAVAILABLE).out())
                    .contains("takes --worker");
            assertThat(done("blame", "log", "--offset", "1")).contains("memory is unknown", "far:1");
            assertThat(done(far("replay --verify"))).contains("log: memory matches in the 5 B compared");

            memory.set(I8, 1, (byte) 'X');
            assertThat(rdmo(far("replay --verify")).expect(Exit.REFUSED).out()).contains("offset 1, length 1", "far:1");
            assertThat(done(far("blame log --offset 1"))).contains("memory differs");
            String whole = scratch.resolve("whole").toString();
            done(far("export " + whole));
            assertThat(done("read", "log", "--length", "5", "--dir", whole)).isEqualTo("hXllo");
            String partial = scratch.resolve("partial").toString();
            assertThat(rdmo("export", partial).expect(Exit.DONE).err()).contains("region log has only its history");
            assertThat(done("inspect", "--dir", partial)).contains("log@0+5");
        }
    }
}
