package io.rdmo.internal.cache;

import io.rdmo.internal.cache.Word.State;
import io.rdmo.internal.memory.Memory;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RegionTable;
import io.rdmo.internal.memory.RingLayout;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An op's whole view of a target, and the staged effects of one group.
 *
 * <p>A group writes its early values (odd guards and ring claims), then its payloads, then its words, however they were
 * staged. Two rules keep the result equal to running the requests one by one: no payload is staged over a dirty word,
 * and no word is fetched from under a staged payload. A request that would break a rule waits for the next group.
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

    /** The size of the live region of that generation, or 0 if there is none. */
    public long sizeOf(int generation) {
        CachedRegion region = regionTable.get(generation);
        return region == null ? 0 : region.shape.size();
    }

    /** Returns the live region of that generation, or null if there is none. */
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

    /** Like {@link #region(int)}, but skips the lookup if {@code last}, the request's previous region, matches. */
    public @Nullable CachedRegion region(int generation, @Nullable CachedRegion last) {
        return last != null && last.generation == generation ? last : region(generation);
    }

    /**
     * Loads an aligned word, fetching it on a miss. Returns null if the group must be committed first. If the word is
     * not present yet, load it again later: no payload may cover the word until that load or a {@link #reset}.
     */
    public @Nullable Word load(CachedRegion region, long offset) {
        Word word = peek(region, offset);
        if (word != null && word.isPresent()) {
            use(word);
        }
        return word;
    }

    /**
     * The first half of a {@link #load}, for a request that needs several words. A fetched word stays cached until its
     * first {@link #use}, so other endpoints' flushes cannot evict it while the next word is being fetched.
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

    /** Starts to fetch a word for a later request, unless the word is invalid, cached or blocked in this group. */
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

    /** Lets payloads and flushes evict every fetched word that is not used yet, until it is next loaded. */
    public void abandonFetches() {
        words.abandonFetches();
    }

    private boolean isUnderPayload(CachedRegion region, long offset) {
        return region.staged.overlaps(offset, Long.BYTES) && combiner.mayCover(region.generation, offset);
    }

    /** Returns the value of a present word, and adds the word to those that the journal records for this group. */
    public long use(Word word) {
        if (!word.used) {
            words.use(word);
        }
        return word.value;
    }

    /** Stages the value that a used word holds while payloads are written. The caller also stores the final value. */
    public void storeEarly(Word word, long value) {
        words.storeEarly(word, value);
    }

    /** Marks a region full until its owner changes the clean word {@code moved}, whose next load fetches it again. */
    public void markFull(CachedRegion region, Word moved) {
        region.full = true;
        moved.state = State.ABSENT;
    }

    /** Gives a word of a live region the value that the journal recorded, ignoring what memory now holds. */
    public void seed(int generation, long offset, long value) {
        Word word = insert(Objects.requireNonNull(region(generation)), offset);
        word.value = value;
        word.state = State.CLEAN;
    }

    private Word insert(CachedRegion region, long offset) {
        region.words.cover(offset, Long.BYTES);
        return words.insert(region.generation, offset);
    }

    /** Evicts the cached words under a {@link #write}. Returns false if the write must wait for a later group. */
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

    /** Unstages all but the first {@code kept} writes, to undo a request that cannot run after all. */
    public void takeBackWrites(int kept) {
        combiner.truncate(kept);
    }

    /** Restores a word that the current request has loaded, after all of that request's writes were taken back. */
    public void undoEviction(int generation, long offset) {
        Word word = Objects.requireNonNull(words.find(generation, offset));
        if (word.state == State.ABSENT) {
            word.state = State.CLEAN;
        }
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

    /** The regions to which this group writes a payload or a word. The next call reuses the list. */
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

    /** Whether the group has a guard to make odd before its payloads. The other early values are rings' claims. */
    public boolean hasGuards() {
        for (int i = 0; i < words.early().size(); i++) {
            if (!isRing(words.early().get(i).generation)) {
                return true;
            }
        }
        return false;
    }

    private boolean isRing(int generation) {
        return Objects.requireNonNull(regionTable.get(generation)).isRing();
    }

    /**
     * Starts to force each ring whose staged records need space that the head on disk may not have released, and returns
     * whether there is any. The group must then force those rings' headers before it ends.
     */
    public boolean forceHeads() {
        boolean any = false;
        for (int i = 0; i < usedRegions.size(); i++) {
            CachedRegion region = usedRegions.get(i);
            if (region.isRing() && !region.staged.isEmpty()) {
                if (usedWord(region, RingLayout.TAIL) - region.forcedHead > RingLayout.capacity(region.shape.size())) {
                    memory.force(region.generation);
                    any = true;
                }
                // The group's own forces take this head to the disk, before the next group is staged.
                region.forcedHead = RingLayout.head(usedWord(region, RingLayout.HEAD));
            }
        }
        return any;
    }

    /** Starts to force the records that the group has pushed. Call once the payloads are delivered. */
    public void forceRecords() {
        for (int i = 0; i < usedRegions.size(); i++) {
            CachedRegion region = usedRegions.get(i);
            if (region.isRing() && !region.staged.isEmpty()) {
                memory.forceRange(region.generation, region.staged.start, region.staged.end - region.staged.start);
            }
        }
    }

    /** Starts to force the header of each ring that the group has pushed to. Call once the words are delivered. */
    public void forceTails() {
        for (int i = 0; i < usedRegions.size(); i++) {
            CachedRegion region = usedRegions.get(i);
            if (region.isRing() && !region.staged.isEmpty()) {
                memory.forceRange(region.generation, 0, RingLayout.DATA);
            }
        }
    }

    /** Takes back all that is staged for rings, which hold it already. Call {@link #reset} before the next group. */
    public void unstageRings() {
        combiner.remove(this::isRing);
        words.unstage(this::isRing);
        for (CachedRegion region : usedRegions) {
            if (region.isRing()) {
                region.staged.clear();
            }
        }
    }

    private long usedWord(CachedRegion region, long offset) {
        return Objects.requireNonNull(words.find(region.generation, offset)).value;
    }

    /** Starts to publish the early values, and returns whether there are any. */
    public boolean writeEarlyValues() {
        words.writeEarlyValues();
        return !words.early().isEmpty();
    }

    /** Starts to force each region that received an early value. Call once the early values are delivered. */
    public void forceEarlyValues() {
        forceDirty(words.early());
    }

    /** Call once the early values are delivered. Unordered memory may leave some to {@link #writeMorePayloads}. */
    public void writePayloads() {
        combiner.writeBack();
    }

    /**
     * Writes the payloads of a group whose words may be published already. Readers may be reading below the group's
     * pointers, so each byte is written only with its final value.
     */
    public void rewritePayloads() {
        combiner.writeBackLastValues();
    }

    /** Starts the next part of the payloads, or returns false if none is left. Earlier parts must be delivered. */
    public boolean writeMorePayloads() {
        return combiner.writeMore();
    }

    /** Starts to force each region that received a payload. Call once the payloads are delivered. */
    public void forcePayloads() {
        for (int i = 0; i < usedRegions.size(); i++) {
            CachedRegion region = usedRegions.get(i);
            if (!region.staged.isEmpty()) {
                memory.force(region.generation);
            }
        }
    }

    /** Starts to publish the dirty words. Call once the payloads are delivered. */
    public void writeWords() {
        words.writeBack();
    }

    /** Starts to force each region that received a word. Call once the words are delivered. */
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
     * Ends the group. Call once the words are delivered.
     *
     * @param dropWords whether the owner may now rewrite words, so that each word must be fetched again
     */
    public void endGroup(boolean dropWords) {
        endGroupKeepingWords();
        if (dropWords || words.size() >= WordCache.MAX_WORDS) {
            words.dropClean();
        }
    }

    /** Ends the group but drops no word, for a caller that {@link #seed seeded} every word and cannot fetch any. */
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

    /** Frees the memory that large groups needed. Call it between groups. */
    public void trim() {
        combiner.close();
        combiner = new WriteCombiner(memory);
        words.trim();
    }

    /** Frees the cache's native memory. A write that is still in flight then finds its source closed. */
    @Override
    public void close() {
        combiner.close();
    }
}
