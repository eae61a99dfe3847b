package io.rdmo.internal.cache;

import static io.rdmo.internal.memory.Layouts.I8;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rdmo.internal.memory.Memory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Notes every transfer. A fetch finds {@link #fetchedValue}, at once unless fetches are held. */
final class RecordingMemory implements Memory {
    record Write(int generation, long offset, String bytes) {}

    record Publish(int generation, long offset, long value) {}

    final List<Write> writes = new ArrayList<>();
    final List<Publish> publishes = new ArrayList<>();
    final List<Integer> forced = new ArrayList<>();
    /** Running one makes that fetch arrive. */
    final List<Runnable> fetches = new ArrayList<>();

    long fetchedValue;
    boolean holdFetches;
    boolean ordered;
    /** Hears each write in place of {@link #writes}, if it is set. */
    Consumer<MemorySegment> sources;

    static MemorySegment segment(String text) {
        return MemorySegment.ofArray(text.getBytes(ISO_8859_1));
    }

    @Override
    public void fetch(int generation, long offset, long ticket, Arrivals arrivals) {
        long value = fetchedValue;
        fetches.add(() -> arrivals.arrived(generation, offset, ticket, value));
        if (!holdFetches) {
            fetches.getLast().run();
        }
    }

    @Override
    public void write(int generation, long offset, MemorySegment source, long sourceOffset, int length) {
        if (sources != null) {
            sources.accept(source);
            return;
        }
        writes.add(new Write(
                generation,
                offset,
                new String(source.asSlice(sourceOffset, length).toArray(I8), ISO_8859_1)));
    }

    @Override
    public void publish(int generation, long offset, long value) {
        publishes.add(new Publish(generation, offset, value));
    }

    @Override
    public void force(int generation) {
        forced.add(generation);
    }

    @Override
    public boolean poll() {
        return false;
    }

    @Override
    public boolean isDelivered() {
        return true;
    }

    @Override
    public boolean isOrdered() {
        return ordered;
    }
}
