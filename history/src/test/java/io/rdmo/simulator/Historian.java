package io.rdmo.simulator;

import static io.rdmo.internal.memory.Layouts.I8;
import static io.rdmo.simulator.Promise.HISTORY;

import io.rdmo.Status;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.history.Author;
import io.rdmo.internal.history.Blame;
import io.rdmo.internal.history.LiveBytes;
import io.rdmo.internal.history.ProgressListener;
import io.rdmo.internal.history.Range;
import io.rdmo.internal.history.RecordedValues;
import io.rdmo.internal.history.Recording;
import io.rdmo.internal.history.RegionImage;
import io.rdmo.internal.history.Replay;
import io.rdmo.internal.history.Verdict;
import io.rdmo.internal.history.Verification;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.simulator.Model.Deed;
import io.rdmo.simulator.Model.Store;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** After a run, holds replay, its comparison with memory, and blame to what the model says happened. */
final class Historian implements Replay.ImageFactory {
    private final Rig rig;
    private final List<Initiator> initiators;
    private final Model model;
    private final Random random;
    private final Consumer<Event> events;
    private final Recording recording;

    Historian(Rig rig, List<Initiator> initiators, Model model, Random random, Consumer<Event> events) {
        this.rig = rig;
        this.initiators = initiators;
        this.model = model;
        this.random = random;
        this.events = events;
        recording = new FakeRecording(rig.journal(), initiators);
    }

    @Override
    public boolean wants(int generation) {
        return true;
    }

    @Override
    public RegionImage start(RegionShape shape, boolean startsBlank) {
        return new RegionImage(
                shape, heap(Math.max(shape.size(), Catalogue.REGION_BYTES)), startsBlank, Historian::heap);
    }

    private static MemorySegment heap(long size) {
        return MemorySegment.ofArray(new byte[(int) size]);
    }

    void check(List<RegionShape> live) throws IOException {
        List<Deed> all = model.deeds();
        Replay whole = replay(all, null, live);
        for (RegionShape region : live) {
            checkComparison(whole, region, all);
            checkBlame(region, all);
        }
        List<Deed> retained = all.stream().filter(this::isReadable).toList();
        checkValues(retained, whole.losses().count() > 0);
        if (!retained.isEmpty()) {
            Deed last = retained.get(random.nextInt(retained.size()));
            int end = all.indexOf(last) + 1;
            replay(all.subList(0, end), new Replay.Until(last.endpoint(), last.sequence()), live);
            if (random.nextInt(4) == 0) {
                replay(all.subList(0, end - 1), new Replay.Until(last.endpoint(), last.sequence(), true), live);
            }
            if (end < all.size()
                    && all.get(end).group() == last.group()
                    && all.get(end).endpoint() != 0) {
                events.accept(Event.REPLAY_ENDED_IN_MID_GROUP);
            }
        }
    }

    /** History must give each result's value again. Only a gap may hide one. */
    private void checkValues(List<Deed> retained, boolean hasGap) throws IOException {
        if (initiators.stream().allMatch(each -> model.results(each).isEmpty())) {
            return;
        }
        Map<String, Long> values = RecordedValues.of(recording);
        for (Deed deed : retained) {
            Model.Result result =
                    model.results(initiators.get((int) deed.endpoint() - 1)).get(deed.sequence());
            Long value = values.get(name(deed));
            if (result != null
                    && (result.cause() == null || result.cause() == Status.CONDITION_FAILED)
                    && (value == null ? !hasGap : value != result.value())) {
                throw HISTORY.broken(name(deed) + " is shown with the value " + value + ", and had " + result);
            }
        }
    }

    private boolean isRetained(Deed deed) {
        return deed.endpoint() != 0 && deed.group() >= rig.journal().expired();
    }

    private boolean isLost(Deed deed) {
        return isRetained(deed)
                && initiators.get((int) deed.endpoint() - 1).queue().isLost(deed.sequence());
    }

    private boolean isReadable(Deed deed) {
        return isRetained(deed) && !isLost(deed);
    }

    /** What is covered must be the model's, and all must be covered that a retained request wrote last. */
    private Replay replay(List<Deed> deeds, Replay.Until until, List<RegionShape> regions) throws IOException {
        Replay replay = new Replay(recording, this);
        require(replay.run(until), "the replay did not reach " + until);
        boolean hasGap = deeds.stream().anyMatch(this::isLost);
        require(
                hasGap == replay.losses().count() > 0,
                "the replay's gaps are " + replay.losses().listed());
        if (hasGap) {
            events.accept(Event.REPLAY_MET_A_GAP);
        }
        for (RegionShape region : regions) {
            RegionImage image = replay.image(region);
            List<Range> uncovered = image.uncovered().listed();
            Deed[] lasts = lastWriters(deeds, region);
            for (int offset = 0; offset < region.size(); offset++) {
                Deed last = lasts[offset];
                if (!isWorkers(region, offset) || (last != null && last.endpoint() == 0)) {
                    continue;
                }
                boolean isCovered = !holds(uncovered, offset);
                boolean mustBeCovered = !hasGap && (recording.isComplete() || (last != null && isRetained(last)));
                if (isCovered ? image.bytes().get(I8, offset) != valueOf(last, region, offset) : mustBeCovered) {
                    throw HISTORY.broken("offset " + offset + " of " + region + " until " + until
                            + (isCovered ? " is rebuilt wrongly" : " is not covered"));
                }
            }
        }
        return replay;
    }

    /** Memory may differ only where the owner wrote last, and must wherever that changed a covered byte. */
    private void checkComparison(Replay replay, RegionShape region, List<Deed> deeds) throws IOException {
        RegionImage image = replay.image(region);
        List<Range> uncovered = image.uncovered().listed();
        Verification verification = replay.verification(ProgressListener.NONE);
        Verification.Result outcome = verification.compare(image, memory(region));
        List<Range> differing = outcome.differing().listed();
        for (int offset = 0; offset < region.size(); offset++) {
            boolean differs = isWorkers(region, offset)
                    && !holds(uncovered, offset)
                    && image.bytes().get(I8, offset) != model.bytes(region.generation())[offset];
            if (differs != holds(differing, offset)) {
                throw HISTORY.broken("offset " + offset + " of " + region + " is compared wrongly");
            }
        }
        for (Verification.Difference difference :
                verification.explain(List.of(outcome)).getOrDefault(region.generation(), List.of())) {
            List<String> writers = writers(deeds, region, difference.range());
            require(
                    replay.losses().count() > 0
                            || name(difference.lastWriter()).equals(writers.isEmpty() ? "" : writers.getFirst()),
                    difference + " was last written by the first of " + writers);
            events.accept(Event.OWNERS_WRITE_FOUND_OUT);
        }
    }

    private void checkBlame(RegionShape region, List<Deed> deeds) throws IOException {
        int offset = random.nextInt(region.kind() == RegionShape.Kind.RING ? RingLayout.DATA : 0, (int) region.size());
        Range wide = new Range(offset, Math.min(region.size() - offset, 12));
        Blame many = new Blame(recording, region, wide, memory(region), Blame.MAX_WRITES);
        List<String> named = many.writes().stream()
                .filter(write -> write.author() != null)
                .map(write -> name(write.author()))
                .toList();
        boolean hasGap = many.losses().count() > 0;
        List<String> writers = writers(deeds, region, wide);
        require(
                hasGap ? writers.containsAll(named) : writers.equals(named),
                wide + " is blamed on " + named + ", not " + writers);

        Blame one = new Blame(recording, region, new Range(offset, 1), memory(region), 1);
        Blame.Write top = one.writes().isEmpty() ? null : one.writes().getFirst();
        String accused = top != null && top.isLast() ? name(top.author()) : "";
        Deed last = lastWriters(deeds, region)[offset];
        String found =
                "offset " + offset + " of " + region + " has " + top + " and " + one.verdict() + " after " + last;
        if (last == null || last.endpoint() != 0) {
            boolean isKnown = last != null ? isRetained(last) : recording.isComplete();
            String writer = last != null && isKnown ? name(last) : "";
            require(
                    (accused.equals(writer) && one.verdict() == (isKnown ? Verdict.MATCHES : Verdict.UNKNOWN))
                            || (hasGap && accused.isEmpty() && one.verdict() == Verdict.UNKNOWN),
                    found);
            if (last != null && !isKnown) {
                events.accept(Event.WRITER_AGED_OUT);
            }
        } else if (!accused.isEmpty()) {
            // The owner can be found out only by a change.
            Deed honest = deeds.stream()
                    .filter(deed -> name(deed).equals(accused))
                    .findAny()
                    .orElseThrow();
            require(valueOf(honest, region, offset) == valueOf(last, region, offset), found);
        }
    }

    private LiveBytes memory(RegionShape region) {
        return (offset, into) -> into.copyFrom(
                MemorySegment.ofArray(rig.memory().load(region.generation(), offset, (int) into.byteSize())));
    }

    /** The retained requests that wrote there, newest first. */
    private List<String> writers(List<Deed> deeds, RegionShape region, Range range) {
        return deeds.reversed().stream()
                .filter(this::isRetained)
                .filter(deed ->
                        LongStream.range(range.offset(), range.end()).anyMatch(at -> storeAt(deed, region, at) != null))
                .map(Historian::name)
                .toList();
    }

    private static Deed[] lastWriters(List<Deed> deeds, RegionShape region) {
        Deed[] lasts = new Deed[(int) region.size()];
        for (Deed deed : deeds) {
            for (Store store : deed.stores()) {
                if (store.generation() == region.generation()) {
                    Arrays.fill(
                            lasts,
                            (int) store.offset(),
                            (int) store.offset() + store.bytes().length(),
                            deed);
                }
            }
        }
        return lasts;
    }

    private static Store storeAt(Deed deed, RegionShape region, long offset) {
        for (int i = deed.stores().size() - 1; i >= 0; i--) {
            Store store = deed.stores().get(i);
            long index = offset - store.offset();
            if (store.generation() == region.generation()
                    && index >= 0
                    && index < store.bytes().length()) {
                return store;
            }
        }
        return null;
    }

    private static byte valueOf(Deed deed, RegionShape region, long offset) {
        Store store = deed == null ? null : storeAt(deed, region, offset);
        return store == null ? 0 : (byte) store.bytes().charAt((int) (offset - store.offset()));
    }

    private static boolean isWorkers(RegionShape region, long offset) {
        return region.kind() == RegionShape.Kind.PLAIN
                || offset >= RingLayout.DATA
                || (offset >= RingLayout.TAIL && offset < RingLayout.CLAIM + Long.BYTES);
    }

    private static boolean holds(List<Range> ranges, long offset) {
        for (Range range : ranges) {
            if (offset >= range.offset() && offset < range.end()) {
                return true;
            }
        }
        return false;
    }

    private static String name(Author author) {
        return author == null ? "" : author.endpoint() + ":" + author.sequence();
    }

    private static String name(Deed deed) {
        return deed.endpoint() + ":" + deed.sequence();
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw HISTORY.broken(otherwise);
        }
    }
}
