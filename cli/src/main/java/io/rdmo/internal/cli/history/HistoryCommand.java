package io.rdmo.internal.cli.history;

import io.rdmo.internal.backend.LocalTarget;
import io.rdmo.internal.cli.base.Route;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.history.Author;
import io.rdmo.internal.history.History;
import io.rdmo.internal.history.RegionNames;
import io.rdmo.internal.history.print.Times;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.Condition;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A command that reads one target's record. */
abstract class HistoryCommand extends RecordCommand {
    /** Returns the exit status. */
    abstract int run(History history, LiveMemory reach, ProgressLine progress, Terminal terminal) throws IOException;

    @Override
    final int run(
            TargetLocation location,
            Directory directory,
            Route.@Nullable Remote worker,
            ProgressLine progress,
            Terminal terminal)
            throws IOException {
        try (LiveMemory reach = new LiveMemory(location.target(directory), worker);
                History history = new History(location.target(directory), progress)) {
            progress.begin("reading history");
            return run(history, reach, progress, terminal);
        }
    }

    static StoredRegion region(History history, String name) throws IOException {
        return TargetLocation.region(new LocalTarget(history.target()), name);
    }

    /** Describes a request, as in {@code scatter sensor-7:41 (812@edge) at 2026-03-01T09:30:00.125Z}. */
    static String name(Author author, History history) throws IOException {
        Condition condition = author.condition();
        String terms = (condition == null
                        ? ""
                        : " if(" + new RegionNames(history).nameOf(condition.generation()) + "@" + condition.offset()
                                + " equals=" + condition.value() + ")")
                + (author.wantsResult() ? " with a result" : "");
        return OpsTable.nameOf(author.op()) + " " + history.nameOf(author.endpoint()) + ":" + author.sequence() + terms
                + " (" + history.writerOf(author.endpoint(), author.queuePosition()) + ") at "
                + Times.of(author.timeMillis());
    }
}
