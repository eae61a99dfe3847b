package io.rdmo.internal.resp;

import io.rdmo.Batch;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Requests;
import io.rdmo.Result;
import io.rdmo.Scatter;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns writes into the requests of one batch. It looks each region up once, and keeps the last pointer. */
final class RequestBuilder {
    private record PointerKey(Region words, long offset, Region data, long start, long length, boolean isSliced) {}

    private final Batch batch;
    private final Regions regions;
    private final Words words;
    private final Map<String, Region> found = new HashMap<>();
    private @Nullable PointerKey lastKey;
    private @Nullable Pointer lastPointer;

    RequestBuilder(Batch batch, Regions regions, Words words) {
        this.batch = batch;
        this.regions = regions;
        this.words = words;
    }

    /** Adds the request, and returns its result if it asks for one. A fence stays in the batch even if this throws. */
    @Nullable
    Result add(Write write) {
        Command command = write.command;
        Requests out = write.isFenced ? batch.fence() : batch;
        if (write.condition != 0) {
            out = out.when(
                    region(command, write.condition),
                    command.offset(write.condition + 1, "the offset of --if"),
                    command.offset(write.condition + 2, "the value of --if"));
        }
        switch (write.verb) {
            case PUSH -> {
                Region ring = region(command, 3);
                if (write.asksResult) {
                    return out.withResult().push(ring, command.segment(4));
                }
                out.push(ring, command.bytes(), command.start(4), command.length(4));
            }
            case ADD -> {
                Region region = region(command, 3);
                long offset = command.offset(4, "the offset");
                long value = command.offset(5, "the value");
                if (write.asksResult) {
                    return out.withResult().add(region, offset, value);
                }
                out.add(region, offset, value);
            }
            case APPEND -> {
                Pointer pointer = pointer(command, write.slice);
                if (write.asksResult) {
                    return out.withResult().append(pointer, command.segment(6));
                }
                out.append(pointer, command.bytes(), command.start(6), command.length(6));
            }
            default -> {
                Scatter scatter = scatter(write);
                if (write.asksResult) {
                    return out.withResult().scatter(scatter);
                }
                out.scatter(scatter);
            }
        }
        return null;
    }

    /** Appends through the same object are stored and applied as one run. */
    private Pointer pointer(Command command, int slice) {
        PointerKey key = new PointerKey(
                region(command, 3),
                command.offset(4, "the pointer's offset"),
                region(command, 5),
                slice == 0 ? 0 : command.offset(slice, "the start of --slice"),
                slice == 0 ? 0 : command.offset(slice + 1, "the length of --slice"),
                slice != 0);
        if (lastPointer == null || !key.equals(lastKey)) {
            Pointer whole = key.words.pointer(key.offset, key.data);
            lastPointer = key.isSliced ? whole.slice(key.start, key.length) : whole;
            lastKey = key;
        }
        return lastPointer;
    }

    private Scatter scatter(Write write) {
        Command command = write.command;
        Scatter scatter = new Scatter();
        if (write.guard != 0) {
            scatter.guard(region(command, write.guard).guard(command.offset(write.guard + 1, "the offset of --guard")));
        }
        for (int entry = 3; entry < write.operandsEnd; entry += 3) {
            scatter.put(
                    region(command, entry),
                    command.offset(entry + 1, "an entry's offset"),
                    command.bytes(),
                    command.start(entry + 2),
                    command.length(entry + 2));
        }
        return scatter;
    }

    private Region region(Command command, int index) {
        String name = words.text(command, index);
        Region region = found.get(name);
        if (region == null) {
            region = regions.find(name);
            found.put(name, region);
        }
        return region;
    }
}
