package io.rdmo.internal.cache;

import io.rdmo.internal.cache.Word.State;
import io.rdmo.internal.memory.Memory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Pointers and counters by region and offset, so that a thousand appends cost one fetch and one publish. */
final class WordCache implements Memory.Arrivals {
    static final int MAX_WORDS = 32_768;
    private static final int FIRST_BUCKETS = 64;
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private final Memory memory;
    /** The first {@link #size} entries are in the buckets, and the rest wait to be reused. */
    private final ArrayList<Word> entries = new ArrayList<>();

    private final ArrayList<Word> used = new ArrayList<>();
    private final ArrayList<Word> early = new ArrayList<>();
    private WordFilter places = new WordFilter();
    private @Nullable Word[] buckets = new Word[FIRST_BUCKETS];
    private int size;
    private long lastTicket;
    private int misses;

    /** How many entries have been added to the filter, which is filled lazily. */
    private int filtered;

    WordCache(Memory memory) {
        this.memory = memory;
    }

    int size() {
        return size;
    }

    List<Word> used() {
        return used;
    }

    int misses() {
        return misses;
    }

    @Nullable
    Word find(int generation, long offset) {
        Word word = buckets[bucket(generation, offset)];
        while (word != null && (word.offset != offset || word.generation != generation)) {
            word = word.nextInBucket;
        }
        return word;
    }

    Word insert(int generation, long offset) {
        if (size == entries.size()) {
            entries.add(new Word());
        }
        if (size * 2 >= buckets.length) {
            buckets = new Word[buckets.length * 2];
            entries.subList(0, size).forEach(this::link);
        }
        Word word = entries.get(size++);
        word.generation = generation;
        word.offset = offset;
        word.state = State.ABSENT;
        link(word);
        return word;
    }

    void fetch(Word word) {
        word.state = State.FETCHING;
        word.ticket = ++lastTicket;
        memory.fetch(word.generation, word.offset, word.ticket, this);
    }

    @Override
    public void arrived(int generation, long offset, long ticket, long value) {
        // A word that was dropped while its fetch was in flight must not get the old value.
        Word word = find(generation, offset);
        if (word != null && word.state == State.FETCHING && word.ticket == ticket) {
            word.value = value;
            word.state = State.ARRIVED;
        }
    }

    void abandonFetches() {
        for (int i = 0; i < size; i++) {
            entries.get(i).isGuess = true;
        }
    }

    void use(Word word) {
        misses += word.state == State.ARRIVED ? 1 : 0;
        word.used = true;
        word.valueAtFirstUse = word.value;
        word.state = State.CLEAN;
        used.add(word);
    }

    /** Forgets the words that a payload is about to cover, or returns false if one is dirty or waited for. */
    boolean evict(int generation, long start, long end) {
        for (; filtered < size; filtered++) {
            places.add(entries.get(filtered).generation, entries.get(filtered).offset, Long.BYTES);
        }
        if (!places.mayTouch(generation, start, (int) (end - start))) {
            return true;
        }
        long first = start & -Long.BYTES;
        if ((end - first) / Long.BYTES <= size) {
            // Counting from the first word cannot overflow, as an offset could in the last word of the largest region.
            for (long distance = 0; distance < end - first; distance += Long.BYTES) {
                Word word = find(generation, first + distance);
                if (word != null && !evict(word)) {
                    return false;
                }
            }
            return true;
        }
        for (int i = 0; i < size; i++) {
            Word word = entries.get(i);
            if (word.generation == generation && word.offset >= first && word.offset < end && !evict(word)) {
                return false;
            }
        }
        return true;
    }

    private static boolean evict(Word word) {
        // If a payload could cancel a fetch, a stream of payloads would starve the request that waits for the word.
        if (word.state == State.DIRTY || word.isWaitedFor()) {
            return false;
        }
        word.state = State.ABSENT;
        return true;
    }

    void storeEarly(Word word, long value) {
        if (!word.isEarly) {
            word.isEarly = true;
            early.add(word);
        }
        word.earlyValue = value;
    }

    List<Word> early() {
        return early;
    }

    /** Keeps the words of the regions whose generations match from being written. */
    void unstage(IntPredicate regions) {
        early.removeIf(word -> regions.test(word.generation));
        for (Word word : used) {
            if (regions.test(word.generation)) {
                word.state = State.ABSENT;
            }
        }
    }

    void writeEarlyValues() {
        for (int i = 0; i < early.size(); i++) {
            Word word = early.get(i);
            memory.publish(word.generation, word.offset, word.earlyValue);
        }
    }

    /** Starts to publish the dirty words. They stay dirty until {@link #endUse}. */
    void writeBack() {
        for (int i = 0; i < used.size(); i++) {
            Word word = used.get(i);
            if (word.state == State.DIRTY) {
                memory.publish(word.generation, word.offset, word.value);
            }
        }
    }

    void endUse() {
        for (int i = 0; i < used.size(); i++) {
            Word word = used.get(i);
            word.used = false;
            word.isEarly = false;
            if (word.state == State.DIRTY) {
                word.state = State.CLEAN;
            }
        }
        used.clear();
        early.clear();
        misses = 0;
    }

    /** Drops all but the words that a request waits for: one endpoint's flushes must not starve another's fetch. */
    void dropClean() {
        int before = unlinkAll();
        for (int i = 0; i < before; i++) {
            Word word = entries.get(i);
            if (word.isWaitedFor()) {
                Collections.swap(entries, i, size++);
                link(word);
            }
        }
    }

    /** Calls {@link #dropClean}, and frees the memory that the dropped words took. Call it between groups. */
    void trim() {
        dropClean();
        entries.subList(size, entries.size()).clear();
        entries.trimToSize();
        used.trimToSize();
        early.trimToSize();
        places = new WordFilter();
        buckets = new Word[Math.max(FIRST_BUCKETS, 4 * Integer.highestOneBit(size))];
        entries.forEach(this::link);
    }

    /** Empties the cache, and returns how many words it held. */
    int unlinkAll() {
        int before = size;
        for (int i = 0; i < before; i++) {
            Word word = entries.get(i);
            buckets[bucket(word.generation, word.offset)] = null;
        }
        size = 0;
        filtered = 0;
        places.clear();
        return before;
    }

    private void link(Word word) {
        int bucket = bucket(word.generation, word.offset);
        word.nextInBucket = buckets[bucket];
        buckets[bucket] = word;
    }

    private int bucket(int generation, long offset) {
        long key = (offset >>> 3) + ((long) generation << 24);
        return (int) ((key * GOLDEN_RATIO) >>> Long.numberOfLeadingZeros(buckets.length - 1L));
    }
}
