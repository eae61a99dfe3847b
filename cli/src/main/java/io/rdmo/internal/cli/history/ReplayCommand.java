package io.rdmo.internal.cli.history;

import io.rdmo.internal.backend.LocalTarget;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.OnSignal;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.history.History;
import io.rdmo.internal.history.RegionImage;
import io.rdmo.internal.history.Replay;
import io.rdmo.internal.history.ReplayFiles;
import io.rdmo.internal.store.Catalogue;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Names;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.SequencedMap;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "replay",
        description = {
            "Rebuilds the regions from the retained history, and lists what that does not cover.",
            "It exits 1 if the record has a gap, or if --verify finds a difference."
        },
        footer = {
            "  rdmo replay --verify",
            "  rdmo replay --until sensor-7:41 --out then",
            "  rdmo replay --before sensor-7:41 --out earlier"
        })
public final class ReplayCommand extends HistoryCommand {
    private static final Pattern REQUEST = Pattern.compile("([^:]+):([1-9][0-9]{0,17})");

    @Option(names = "--out", paramLabel = "DIR", description = "Keeps each region as the new file DIR/NAME.")
    @Nullable
    Path out;

    @Option(names = "--until", paramLabel = "ENDPOINT:SEQUENCE", description = "Stops just after that request.")
    @Nullable
    String until;

    @Option(names = "--before", paramLabel = "ENDPOINT:SEQUENCE", description = "Stops just before that request.")
    @Nullable
    String before;

    @Option(names = "--verify", description = "Compares the result with live memory, which it never changes.")
    boolean verify;

    @Override
    boolean readsMemory() {
        return verify;
    }

    @Override
    int run(History history, LiveMemory reach, ProgressLine progress, Terminal terminal) throws IOException {
        if (until != null && before != null) {
            throw new IllegalArgumentException("--until and --before each say where to stop: give only one of them");
        }
        String stop = before != null ? before : until;
        Replay.Until last = stop == null ? null : stopAt(stop, before != null, history);
        Catalogue catalogue = history.target().catalogue();
        Set<String> names = catalogue.list().stream().map(StoredRegion::name).collect(Collectors.toSet());
        Path scratch = Path.of(terminal.variable("TMPDIR").orElse(System.getProperty("java.io.tmpdir")));
        Path directory = out == null ? scratch : output(out, names, history);
        try (ReplayFiles files = new ReplayFiles(history, directory, names);
                OnSignal _ = OnSignal.remove(files.draft())) {
            Replay replay = files.replay();
            // List the regions after the replay's end is fixed, so that no replayed group names a newer generation.
            List<StoredRegion> regions = catalogue.list().stream()
                    .filter(region -> names.contains(region.name()))
                    .toList();
            if (!replay.run(last)) {
                progress.finish();
                boolean hasGap = tell(replay.losses(), terminal);
                terminal.tell("request " + stop + " is not in the retained history"
                        + (history.isComplete() ? "" : ", whose older part has expired")
                        + ": rdmo inspect lists what is");
                return hasGap ? Exit.REFUSED : Exit.BAD_INPUT;
            }
            SequencedMap<StoredRegion, RegionImage> images = new LinkedHashMap<>();
            for (StoredRegion region : regions) {
                RegionImage then =
                        last == null ? null : files.image(region.name()).orElse(null);
                images.put(region, then != null ? then : replay.image(region.shape()));
            }
            ReplayReport report = new ReplayReport(history, images);
            int status = verify ? report.verify(replay, reach, progress) : Exit.DONE;
            history.requireRetained();
            if (out != null) {
                files.keep();
            }
            progress.finish();
            for (String line : report.lines()) {
                terminal.result(line);
            }
            files.leftOut().forEach(name -> terminal.tell("region " + name + " is gone or new, and is not rebuilt"));
            terminal.tell(String.format(Locale.ROOT, "replayed %,d requests", replay.requests())
                    + (history.isComplete() ? "" : "; older history has expired"));
            return tell(replay.losses(), terminal) ? Exit.REFUSED : status;
        }
    }

    private static Replay.Until stopAt(String text, boolean isBefore, History history) throws IOException {
        Matcher request = REQUEST.matcher(text);
        if (!request.matches()) {
            throw new IllegalArgumentException((isBefore ? "--before " : "--until ") + Names.quote(text)
                    + " is not a request: write its endpoint and sequence, as in sensor-7:41");
        }
        String name = TargetLocation.endpoint(new LocalTarget(history.target()), request.group(1));
        try (Counters counters = history.target().endpoint(name).counters()) {
            long sequence = Long.parseLong(request.group(2));
            if (sequence > counters.appliedSequence()
                    && !history.target().control().isGroupOpen()) {
                throw new IllegalArgumentException(
                        "request " + text + " has not run: " + name + " has got to " + counters.appliedSequence()
                                + (sequence <= counters.tail().sequence()
                                        ? ", and the request is pending: a plain replay gives the state so far"
                                        : ", and no such request is enqueued"));
            }
            return new Replay.Until(counters.id(), sequence, isBefore);
        }
    }

    /** Never replaces a file, because an existing file may hold a region's live memory. */
    private static Path output(Path path, Set<String> names, History history) throws IOException {
        Path directory = outputDirectory(path, history.target());
        for (String name : names) {
            if (Files.exists(directory.resolve(name), LinkOption.NOFOLLOW_LINKS)) {
                throw new IllegalArgumentException(path.resolve(name) + " exists: remove it, or choose another --out");
            }
        }
        return directory;
    }
}
