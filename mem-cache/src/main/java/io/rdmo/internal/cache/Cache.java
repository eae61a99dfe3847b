package io.rdmo.internal.cache;

import io.rdmo.internal.cache.Word.State;
import io.rdmo.internal.memory.Memory;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RegionTable;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An op's whole view of a target, and the staged effects of one group.
 *
 * <p>A group writes its early values first, then its payloads, and its words last, whatever order they were staged
 * in. Two rules keep that equal to running the requests one by one: no payload is staged over a dirty word, and no
 * word is fetched from under a staged payload. In both cases the request waits for the next group.
 */
public final class Cache implements AutoCloseable {
    private final RegionTable<CachedRegion> regionTable = new RegionTable<>();
    private final List<CachedRegion> usedRegions = new ArrayList<>();
    private final List<RegionShape> writtenRegions = new ArrayList<>();
    private final Memory memory;
    private final WordCache words;
    private WriteCombiner combiner;
    private List<RegionShape> shapes = List.of();
    private long visits;

    public Cache(Memory memory) {
        this.memory = memory;
        words = new WordCache(memory);
        combiner = new WriteCombiner(memory);
    }

    /** Replaces the regions and forgets every word, fetches in flight included. Call it between groups. */
    public void reset(List<RegionShape> regions) {
        for (RegionShape shape : shapes) {
            regionTable.remove(shape.generation());
        }
        shapes = List.copyOf(regions);
        for (RegionShape shape : regions) {
            regionTable.put(shape.generation(), new CachedRegion(shape));
        }
        words.unlinkAll();
    }

    /** The live region of that generation, if there is one. */
    public @Nullable CachedRegion region(int generation) {
        CachedRegion region = regionTable.get(generation);
        if (region == null) {
            return null;
        }
        if (!region.used) {
            region.used = true;
            usedRegions.add(region);
        }
        return region;
    }

    /** Likewise, and faster if it is the one that the same request named last. */
    public @Nullable CachedRegion region(int generation, @Nullable CachedRegion last) {
        return last != null && last.generation == generation ? last : region(generation);
    }

    /**
     * Loads an aligned word, fetching it on a miss. Returns null if the group must be committed first. A caller that
     * finds the word not present must load it again: until then, or a {@link #reset}, no payload may cover it.
     */
    public @Nullable Word load(CachedRegion region, long offset) {
        Word word = peek(region, offset);
        if (word != null && word.isPresent()) {
            use(word);
        }
        return word;
    }

    /**
     * The first half of a {@link #load}, for a request that needs several words. One that has arrived stays cached
     * until its first {@link #use}, so flushes of other endpoints cannot take one while the next is on its way.
     */
    public @Nullable Word peek(CachedRegion region, long offset) {
        Word word = words.find(region.generation, offset);
        if (word == null || word.state == State.ABSENT) {
            // The journal holds one value for each word of a group, so a word in use is not fetched again.
            if (isUnderPayload(region, offset) || (word != null && word.used)) {
                return null;
            }
            word = word != null ? word : insert(region, offset);
            words.fetch(word);
        }
        word.isGuess = false;
        return word;
    }

    /** Starts to fetch a word that a later request seems to need, if there is such a word and nothing is in the way. */
    public void prefetch(int generation, long offset) {
        CachedRegion region = regionTable.get(generation);
        if (region != null
                && region.shape.kind() == RegionShape.Kind.PLAIN
                && region.shape.contains(offset, Long.BYTES)
                && offset % Long.BYTES == 0
                && !isFull()
                && words.find(generation, offset) == null
                && !isUnderPayload(region, offset)) {
            Word word = insert(region, offset);
            word.isGuess = true;
            words.fetch(word);
        }
    }

    private boolean isUnderPayload(CachedRegion region, long offset) {
        return region.staged.overlaps(offset, Long.BYTES) && combiner.mayCover(region.generation, offset);
    }

    /** Returns the value of a word that is present, which the journal then records. */
    public long use(Word word) {
        if (!word.used) {
            words.use(word);
        }
        return word.value;
    }

    /** Stages a value that a word in use holds while the group's payloads are written. The caller stores its last. */
    public void storeEarly(Word word, long value) {
        words.storeEarly(word, value);
    }

    /** Notes that a request has no room in a region until its owner moves that clean word, which is fetched anew. */
    public void markFull(CachedRegion region, Word moved) {
        region.full = true;
        moved.state = State.ABSENT;
    }

    /** Gives a word of a live region the value that the journal recorded, in place of whatever memory now holds. */
    public void seed(int generation, long offset, long value) {
        Word word = insert(Objects.requireNonNull(region(generation)), offset);
        word.value = value;
        word.state = State.CLEAN;
    }

    private Word insert(CachedRegion region, long offset) {
        region.words.cover(offset, Long.BYTES);
        return words.insert(region.generation, offset);
    }

    /** Clears the way for a {@link #write}. Returns false if it must be tried again in a later group. */
    public boolean prepareWrite(CachedRegion region, long offset, int length) {
        return length == 0
                || !region.words.overlaps(offset, length)
                || words.evict(region.generation, offset, offset + length);
    }

    /** Stages a prepared write. The source must stay mapped and unchanged until the group is committed. */
    public void write(CachedRegion region, long offset, MemorySegment source, long sourceOffset, int length) {
        if (length > 0) {
            region.staged.cover(offset, length);
            combiner.add(region.generation, offset, source, sourceOffset, length);
        }
    }

    /** How many writes are staged. */
    public int writes() {
        return combiner.size();
    }

    /** Unstages all but that many, for a request that turns out unable to run. */
    public void takeBackWrites(int kept) {
        combiner.truncate(kept);
    }

    /** Whether the group should be committed before another request is staged. */
    public boolean isFull() {
        return combiner.size() >= WriteCombiner.MAX_WRITES || words.size() >= WordCache.MAX_WORDS;
    }

    public List<CachedRegion> usedRegions() {
        return usedRegions;
    }

    public List<Word> usedWords() {
        return words.used();
    }

    /** How many of the used words had to be fetched. */
    public int misses() {
        return words.misses();
    }

    /** The regions that take a payload or a word of this group. The list is reused. */
    public List<RegionShape> writtenRegions() {
        writtenRegions.clear();
        visits++;
        for (int i = 0; i < words.used().size(); i++) {
            Word word = words.used().get(i);
            if (word.state == State.DIRTY) {
                Objects.requireNonNull(region(word.generation)).visitedIn = visits;
            }
        }
        for (int i = 0; i < usedRegions.size(); i++) {
            CachedRegion region = usedRegions.get(i);
            if (region.visitedIn == visits || !region.staged.isEmpty()) {
                writtenRegions.add(region.shape);
            }
        }
        return writtenRegions;
    }

    /** Whether the group has a guard to make odd, or a ring's claim to store, before its payloads. */
    public boolean hasEarlyValues() {
        return !words.early().isEmpty();
    }

    /** Starts to force each ring that has records staged, and returns whether there is any. */
    public boolean forceRings() {
        boolean any = false;
        for (int i = 0; i < usedRegions.size(); i++) {
            CachedRegion region = usedRegions.get(i);
            if (region.shape.kind() == RegionShape.Kind.RING && !region.staged.isEmpty()) {
                memory.force(region.generation);
                any = true;
            }
        }
        return any;
    }

    /** Starts to publish the early values, and returns whether there are any. */
    public boolean writeEarlyValues() {
        words.writeEarlyValues();
        return hasEarlyValues();
    }

    /** Starts to force each region that took one. Call once they are delivered. */
    public void forceEarlyValues() {
        forceDirty(words.early());
    }

    /** Call once the early values are delivered. Unordered memory may leave some to {@link #writeMorePayloads}. */
    public void writePayloads() {
        combiner.writeBack();
    }

    /**
     * Writes the payloads of a group whose words may be out already. Readers may then be below its pointers, so no byte
     * passes through a value that a later payload covers.
     */
    public void rewritePayloads() {
        combiner.writeBackLastValues();
    }

    /** Call once the payloads started so far are delivered. Starts the next of them, or returns false if none is left. */
    public boolean writeMorePayloads() {
        return combiner.writeMore();
    }

    /** Starts to force each region that took a payload. Call once the payloads are delivered. */
    public void forcePayloads() {
        for (int i = 0; i < usedRegions.size(); i++) {
            CachedRegion region = usedRegions.get(i);
            if (!region.staged.isEmpty()) {
                memory.force(region.generation);
            }
        }
    }

    /** Call once the payloads are delivered. */
    public void writeWords() {
        words.writeBack();
    }

    /** Starts to force each region that took a word. Call once the words are delivered. */
    public void forceWords() {
        forceDirty(words.used());
    }

    private void forceDirty(List<Word> among) {
        visits++;
        for (int i = 0; i < among.size(); i++) {
            Word word = among.get(i);
            CachedRegion region = Objects.requireNonNull(region(word.generation));
            if (word.state == State.DIRTY && region.visitedIn != visits) {
                region.visitedIn = visits;
                memory.force(region.generation);
            }
        }
    }

    /**
     * Call once the words are delivered.
     *
     * @param dropWords whether the owner may now rewrite words, so that the next use of each must fetch it
     */
    public void endGroup(boolean dropWords) {
        endGroupKeepingWords();
        if (dropWords || words.size() >= WordCache.MAX_WORDS) {
            words.dropClean();
        }
    }

    /** Likewise, for a caller that has {@link #seed seeded} every word, and could fetch none again. */
    public void endGroupKeepingWords() {
        for (int i = 0; i < usedRegions.size(); i++) {
            CachedRegion region = usedRegions.get(i);
            region.used = false;
            region.full = false;
            region.staged.clear();
        }
        usedRegions.clear();
        words.endUse();
    }

    /** Gives back the memory that large groups have needed. Call it between groups. */
    public void trim() {
        combiner.close();
        combiner = new WriteCombiner(memory);
        words.trim();
    }

    /** Frees its native memory. A write that is still on its way then finds its source closed. */
    @Override
    public void close() {
        combiner.close();
    }
}
