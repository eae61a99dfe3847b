package io.rdmo.internal.cli.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Target;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.history.History;
import io.rdmo.internal.history.ProgressListener;
import io.rdmo.internal.history.Replay;
import io.rdmo.internal.history.ReplayFiles;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.testing.Sandbox;
import io.rdmo.testing.WorkerSandbox;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReplayReportTest {
    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    @Test
    void aRegionThatIsDroppedDuringAReplayIsNoDifference() throws IOException {
        Target target = sandbox.open().target("default");
        target.create("table", 64);
        TargetStore store = sandbox.store().target("default");
        StoredRegion table = store.catalogue().find("table").orElseThrow();

        try (History history = new History(store, ProgressListener.NONE);
                ReplayFiles files = new ReplayFiles(history, sandbox.file(""), Set.of("table"));
                LiveMemory reach = new LiveMemory(store, null)) {
            Replay replay = files.replay();
            ReplayReport report =
                    new ReplayReport(history, new LinkedHashMap<>(Map.of(table, replay.image(table.shape()))));
            target.dropRegion("table", Sandbox.PATIENCE);

            assertThat(report.verify(replay, reach, ProgressListener.NONE)).isEqualTo(Exit.DONE);
            assertThat(report.lines()).endsWith("table: not compared: it has been dropped since");
        }
    }
}
