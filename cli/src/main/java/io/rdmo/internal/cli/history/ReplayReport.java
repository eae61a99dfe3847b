package io.rdmo.internal.cli.history;

import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.Sizes;
import io.rdmo.internal.history.Author;
import io.rdmo.internal.history.History;
import io.rdmo.internal.history.LiveBytes;
import io.rdmo.internal.history.ProgressListener;
import io.rdmo.internal.history.RangeSummary;
import io.rdmo.internal.history.RegionImage;
import io.rdmo.internal.history.Replay;
import io.rdmo.internal.history.Verification;
import io.rdmo.internal.history.Verification.Difference;
import io.rdmo.internal.history.Verification.Result;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;

/** A replay's report on each region: how much history covers, and where live memory differs. */
final class ReplayReport {
    private final History history;
    private final SequencedMap<StoredRegion, RegionImage> images;
    private final List<String> lines = new ArrayList<>();

    ReplayReport(History history, SequencedMap<StoredRegion, RegionImage> images) {
        this.history = history;
        this.images = images;
        images.forEach(this::describe);
    }

    List<String> lines() {
        return lines;
    }

    private void describe(StoredRegion region, RegionImage image) {
        String name = region.name();
        RangeSummary uncovered = image.uncovered();
        lines.add(name + ": rebuilt " + Sizes.show(image.shape().size())
                + (image.shape().generation() == region.generation()
                        ? ""
                        : " of its earlier generation " + image.shape().generation())
                + (uncovered.count() == 0
                        ? ", all covered"
                        : ", of which history lacks " + Sizes.show(uncovered.bytes()))
                + (image.shape().kind() == RegionShape.Kind.RING ? "; its head is the reader's" : ""));
        uncovered.listed().forEach(range -> lines.add(name + ": not covered: " + range));
        addRest(name + ": not covered: ", uncovered);
        if (image.rewrittenWords() > 0) {
            lines.add(name + ": words that the worker found rewritten from outside: " + image.rewrittenWords());
        }
    }

    private void addRest(String prefix, RangeSummary tally) {
        if (tally.count() > RangeSummary.LISTED) {
            lines.add(prefix + (tally.count() - RangeSummary.LISTED) + " more ranges");
        }
    }

    /** Compares each image with live memory, and returns the exit status. */
    int verify(Replay replay, LiveMemory reach, ProgressListener progressListener) throws IOException {
        int status = Exit.DONE;
        Verification verification = replay.verification(progressListener);
        SequencedMap<String, Result> outcomes = new LinkedHashMap<>();
        for (Map.Entry<StoredRegion, RegionImage> pair : images.entrySet()) {
            StoredRegion region = pair.getKey();
            if (pair.getValue().shape().generation() != region.generation()) {
                lines.add(region.name() + ": not compared: it has since been created again");
                continue;
            }
            progressListener.begin("comparing " + region.name());
            try (LiveBytes memory = reach.open(region).orElse(null)) {
                Result outcome = memory == null ? null : verification.compare(pair.getValue(), memory);
                if (outcome == null) {
                    lines.add(region.name() + ": not compared: " + LiveMemory.whyNot(region));
                    status = status == Exit.DONE ? Exit.UNAVAILABLE : status;
                } else if (!noteIfDropped(region)) {
                    outcomes.put(region.name(), outcome);
                }
            } catch (Damage damage) {
                if (!noteIfDropped(region)) {
                    lines.add(region.name() + ": differs: " + damage.getMessage());
                    status = Exit.REFUSED;
                }
            }
        }
        progressListener.begin("finding writers");
        Map<Integer, List<Difference>> differences = verification.explain(outcomes.values());
        for (Map.Entry<String, Result> pair : outcomes.entrySet()) {
            int generation = pair.getValue().image().shape().generation();
            report(pair.getKey(), pair.getValue(), differences.getOrDefault(generation, List.of()));
        }
        return differences.isEmpty() ? status : Exit.REFUSED;
    }

    /** Notes a region that was dropped meanwhile: its file is gone, or belongs to the user again. */
    private boolean noteIfDropped(StoredRegion region) throws IOException {
        Optional<StoredRegion> now = history.target().catalogue().find(region.name());
        boolean isDropped = now.isEmpty() || now.get().generation() != region.generation();
        if (isDropped) {
            lines.add(region.name() + ": not compared: it has been dropped since");
        }
        return isDropped;
    }

    private void report(String name, Result outcome, List<Difference> differences) throws IOException {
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
                            ? "no " + (history.isComplete() ? "" : "retained ") + "request wrote there"
                            : "the last request to write there was " + HistoryCommand.name(author, history)));
        }
        addRest(name + ": differs: ", outcome.differing());
    }
}
