package io.rdmo.internal.cli;

import io.rdmo.internal.history.Author;
import io.rdmo.internal.history.Gauge;
import io.rdmo.internal.history.History;
import io.rdmo.internal.history.Image;
import io.rdmo.internal.history.LiveBytes;
import io.rdmo.internal.history.Replay;
import io.rdmo.internal.history.ReplayFiles;
import io.rdmo.internal.history.Tally;
import io.rdmo.internal.history.Verification;
import io.rdmo.internal.history.Verification.Difference;
import io.rdmo.internal.history.Verification.Outcome;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.site.LocalTarget;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Names;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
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
        footer = {"  rdmo replay --verify", "  rdmo replay --until sensor-7:41 --out then"})
final class ReplayCommand extends HistoryCommand {
    private static final Pattern REQUEST = Pattern.compile("([^:]+):([1-9][0-9]{0,17})");

    @Option(names = "--out", paramLabel = "DIR", description = "Keeps each region as the new file DIR/NAME.")
    @Nullable
    Path out;

    @Option(names = "--until", paramLabel = "ENDPOINT:SEQUENCE", description = "Stops just after that request.")
    @Nullable
    String until;

    @Option(names = "--verify", description = "Compares the result with live memory, which it never changes.")
    boolean verify;

    @Override
    boolean readsMemory() {
        return verify;
    }

    @Override
    int run(History history, Reach reach, ProgressLine progress, Terminal terminal) throws IOException {
        Replay.Until last = until == null ? null : lastRequest(until, history);
        List<StoredRegion> regions = history.target().catalogue().list();
        Set<String> names = regions.stream().map(StoredRegion::name).collect(Collectors.toSet());
        Path scratch = Path.of(terminal.variable("TMPDIR").orElse(System.getProperty("java.io.tmpdir")));
        try (ReplayFiles files = new ReplayFiles(history, out == null ? scratch : output(out, names, history), names);
                Sweeper _ = new Sweeper(files.draft())) {
            Replay replay = files.replay();
            if (!replay.run(last)) {
                progress.finish();
                boolean hasGap = tell(replay.losses(), terminal);
                terminal.tell("request " + until + " is not in the retained history: rdmo inspect lists what is");
                return hasGap ? Exit.REFUSED : Exit.BAD_INPUT;
            }
            SequencedMap<StoredRegion, Image> images = new LinkedHashMap<>();
            for (StoredRegion region : regions) {
                Image then = last == null ? null : files.image(region.name()).orElse(null);
                images.put(region, then != null ? then : replay.image(region.shape()));
            }
            List<String> lines = new ArrayList<>();
            images.forEach((region, image) -> describe(region, image, lines));
            int status = verify ? verify(replay, images, history, reach, progress, lines) : Exit.DONE;
            history.requireRetained();
            if (out != null) {
                files.keep();
            }
            progress.finish();
            for (String line : lines) {
                terminal.result(line);
            }
            files.leftOut().forEach(name -> terminal.tell("region " + name + " is gone or new, and is not rebuilt"));
            terminal.tell(String.format(Locale.ROOT, "replayed %,d requests", replay.requests())
                    + (history.isComplete() ? "" : "; older history has expired"));
            return tell(replay.losses(), terminal) ? Exit.REFUSED : status;
        }
    }

    private static Replay.Until lastRequest(String text, History history) throws IOException {
        Matcher request = REQUEST.matcher(text);
        if (!request.matches()) {
            throw new IllegalArgumentException("--until " + Names.quote(text)
                    + " is not a request: write its endpoint and sequence, as in sensor-7:41");
        }
        String name = Place.endpoint(new LocalTarget(history.target()), request.group(1));
        try (Counters counters = history.target().endpoint(name).counters()) {
            long sequence = Long.parseLong(request.group(2));
            if (sequence > counters.appliedSequence()
                    && !history.target().control().isGroupOpen()) {
                throw new IllegalArgumentException(
                        "request " + text + " has not run: " + name + " has got to " + counters.appliedSequence());
            }
            return new Replay.Until(counters.id(), sequence);
        }
    }

    /** Any file in the way may be a region's live one. */
    private static Path output(Path path, Set<String> names, History history) throws IOException {
        Path directory = outputDirectory(path, history);
        for (String name : names) {
            if (Files.exists(directory.resolve(name), LinkOption.NOFOLLOW_LINKS)) {
                throw new IllegalArgumentException(path.resolve(name) + " exists: remove it, or choose another --out");
            }
        }
        return directory;
    }

    private static void describe(StoredRegion region, Image image, List<String> lines) {
        String name = region.name();
        Tally uncovered = image.uncovered();
        lines.add(name + ": rebuilt " + Sizes.show(image.shape().size())
                + (image.shape().equals(region.shape())
                        ? ""
                        : " of its earlier generation " + image.shape().generation())
                + (uncovered.count() == 0
                        ? ", all covered"
                        : ", of which history lacks " + Sizes.show(uncovered.bytes()))
                + (image.shape().kind() == RegionShape.Kind.RING ? "; its head is the reader's" : ""));
        uncovered.listed().forEach(range -> lines.add(name + ": not covered: " + range));
        addRest(name + ": not covered: ", uncovered, lines);
        if (image.rewrittenWords() > 0) {
            lines.add(name + ": words that the worker found rewritten from outside: " + image.rewrittenWords());
        }
    }

    private static void addRest(String prefix, Tally tally, List<String> lines) {
        if (tally.count() > Tally.LISTED) {
            lines.add(prefix + (tally.count() - Tally.LISTED) + " more ranges");
        }
    }

    /** Returns the exit status. */
    private static int verify(
            Replay replay,
            Map<StoredRegion, Image> images,
            History history,
            Reach reach,
            Gauge gauge,
            List<String> lines)
            throws IOException {
        int status = Exit.DONE;
        Verification verification = replay.verification(gauge);
        SequencedMap<String, Outcome> outcomes = new LinkedHashMap<>();
        for (Map.Entry<StoredRegion, Image> pair : images.entrySet()) {
            StoredRegion region = pair.getKey();
            if (!pair.getValue().shape().equals(region.shape())) {
                lines.add(region.name() + ": not compared: it has been made again since");
                continue;
            }
            gauge.begin("comparing " + region.name());
            try (LiveBytes memory = reach.open(region).orElse(null)) {
                if (memory != null) {
                    outcomes.put(region.name(), verification.compare(pair.getValue(), memory));
                } else {
                    lines.add(region.name() + ": not compared: " + Reach.whyNot(region));
                    status = status == Exit.DONE ? Exit.UNAVAILABLE : status;
                }
            } catch (Damage damage) {
                lines.add(region.name() + ": differs: " + damage.getMessage());
                status = Exit.REFUSED;
            }
        }
        gauge.begin("finding writers");
        Map<Integer, List<Difference>> differences = verification.explain(outcomes.values());
        for (Map.Entry<String, Outcome> pair : outcomes.entrySet()) {
            Outcome outcome = pair.getValue();
            report(
                    pair.getKey(),
                    outcome,
                    differences.getOrDefault(outcome.image().shape().generation(), List.of()),
                    history,
                    lines);
        }
        return differences.isEmpty() ? status : Exit.REFUSED;
    }

    private static void report(
            String name, Outcome outcome, List<Difference> differences, History history, List<String> lines)
            throws IOException {
        String compared = " the " + Sizes.show(outcome.comparedBytes()) + " compared";
        lines.add(
                differences.isEmpty()
                        ? name + ": memory matches in" + compared
                        : name + ": memory differs in "
                                + Sizes.show(outcome.differing().bytes()) + " of" + compared);
        for (Difference difference : differences) {
            Author author = difference.lastWriter();
            lines.add(name + ": differs: " + difference.range() + "; "
                    + (author == null
                            ? "no request wrote there"
                            : "the last request to write there was " + name(author, history)));
        }
        addRest(name + ": differs: ", outcome.differing(), lines);
    }
}
