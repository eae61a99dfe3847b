package io.rdmo.internal.store;

import static io.rdmo.it.fuzz.FuzzTarget.require;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.store.EventFile.Event;
import io.rdmo.it.fuzz.FuzzTarget;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/** An input is a whole file, which gets its checksums repaired and is read as the kind that its fifth byte names. */
public final class StoreFuzz implements FuzzTarget {
    private static final int CATALOGUE_ENTRY_BYTES = 24;
    private static final int EVENT_BYTES = 256;

    private final Path scratch;

    public StoreFuzz(Path scratch) {
        this.scratch = scratch;
    }

    @Override
    public List<byte[]> seeds() throws IOException {
        GapFile gaps = new GapFile(scratch.resolve("gaps"));
        gaps.add(new Gap(1, 3, 4, 200, 400, Position.of(1, 800), "lost"));
        gaps.add(new Gap(2, 1, 0, 0, 0, 0, "told"));
        CatalogueLog log = new CatalogueLog(scratch);
        log.make();
        List<CatalogueEntry> entries = new ArrayList<>();
        for (boolean isChosen : List.of(false, true)) {
            RegionShape shape = new RegionShape(isChosen ? 2 : 1, 64, RegionShape.Kind.PLAIN);
            entries.add(new CatalogueEntry(new StoredRegion("log", shape, Path.of("/a/b"), isChosen), true));
        }
        log.replace(CatalogueLog.Snapshot.EMPTY, entries.subList(0, 1));
        CatalogueLog.Cursor end = log.append(log.read(null, Format.HEADER_BYTES).end(), entries.get(1), 0);
        for (long size : List.of(64L, 128L, 4096L)) {
            RegionShape shape = new RegionShape(3, size, RegionShape.Kind.PLAIN);
            StoredRegion grown = new StoredRegion("table", shape, log.ownFile("table", 3), false);
            end = log.append(end, new CatalogueEntry(grown, false), 0);
        }
        EventFile events = new EventFile(scratch.resolve("events"));
        events.add(new Event(1, 5, 0, EventFile.Kind.START, "7@host"));
        events.add(new Event(2, 6, Position.of(1, 64), EventFile.Kind.PAUSE, ""));
        events.add(new Event(3, 7, Position.of(1, 64), EventFile.Kind.GROW, new Growth(3, 128, "table").subject()));
        return List.of(
                Files.readAllBytes(scratch.resolve("gaps")),
                Files.readAllBytes(scratch.resolve("catalogue")),
                Files.readAllBytes(scratch.resolve("events")));
    }

    @Override
    public String run(byte[] input) throws IOException {
        boolean isGaps = input.length > 4 && input[4] == 'G';
        boolean isEvents = input.length > 4 && input[4] == 'E';
        ByteBuffer bytes = ByteBuffer.wrap(input.clone()).order(ByteOrder.LITTLE_ENDIAN);
        if (isGaps) {
            repair(bytes, Format.HEADER_BYTES, input.length);
        } else if (isEvents) {
            for (int at = EVENT_BYTES; at < input.length; at += EVENT_BYTES) {
                repair(bytes, at, at + EVENT_BYTES);
            }
        } else {
            repair(bytes, Format.HEADER_BYTES, CatalogueLog.SNAPSHOT_OFFSET);
            for (int at = CatalogueLog.SNAPSHOT_OFFSET, end; at + CATALOGUE_ENTRY_BYTES <= input.length; at = end) {
                end = at + CATALOGUE_ENTRY_BYTES + bytes.getChar(at + 4) + bytes.getChar(at + 6);
                repair(bytes, at, end);
            }
        }
        Path file = scratch.resolve(isGaps ? "gaps" : isEvents ? "events" : "catalogue");
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            out.write(bytes.array());
            out.setLength(input.length);
        }
        try {
            return isGaps ? readGaps(file) : isEvents ? readEvents(file) : readCatalogue(input.length);
        } catch (IOException e) {
            require(e.getMessage().contains(file.toString()), "an error names the file, unlike " + e);
            return "refused";
        }
    }

    private static String readGaps(Path file) throws IOException {
        for (Gap gap : new GapFile(file).read()) {
            // As the queue's reader will.
            new BatchCursor().openGap(gap.firstSequence(), gap.lastSequence(), gap.volumeAfter(), gap.resume());
            require(Position.file(gap.resume()) >= 0 && Position.offset(gap.resume()) >= 0, "a gap leads to a place");
            require(Position.offset(gap.resume()) % Integer.BYTES == 0, "a gap leads to where an excerpt can start");
        }
        return "gaps";
    }

    private static String readEvents(Path file) throws IOException {
        long number = 1;
        for (Event event : new EventFile(file).read()) {
            require(event.number() >= number, "events come in the order of their numbers, from 1");
            number = event.number();
            require(Growth.of(event).stream().allMatch(grown -> grown.size() >= 0), "a grow has a size");
        }
        return "events";
    }

    private String readCatalogue(int length) throws IOException {
        CatalogueLog log = new CatalogueLog(scratch);
        CatalogueLog.Cursor start = log.read(null, 0).end();
        CatalogueLog.News news = log.read(null, start.length() + length - start.offset());
        Stream.concat(news.restated().stream(), news.appended().stream()).forEach(entry -> {
            StoredRegion region = entry.region();
            require(
                    region.isChosen()
                            || scratch.resolve("regions")
                                    .equals(region.file().normalize().getParent()),
                    "a region's own file is among the target's regions");
            require(region.generation() > 0 && region.shape().size() > 0, "a region has a generation and a size");
        });
        CatalogueIndex index = new CatalogueIndex(news.restated(), news.end());
        index.append(news.appended(), news.end());
        for (StoredRegion region : index.live.values()) {
            CatalogueIndex compacted = new CatalogueIndex(index.restate(region), news.end());
            require(region.equals(compacted.live.get(region.name())), "a compaction keeps a region's latest size");
            require(
                    compacted.firstSize(region) == Math.min(index.firstSize(region), region.size()),
                    "a compaction keeps a region's first size");
        }
        return "regions";
    }

    /** Each file puts a checksum just before the bytes that it covers. */
    private static void repair(ByteBuffer bytes, int at, int end) {
        if (at + Integer.BYTES <= end && end <= bytes.limit()) {
            CRC32C crc = new CRC32C();
            crc.update(bytes.slice(at + Integer.BYTES, end - at - Integer.BYTES));
            bytes.putInt(at, (int) crc.getValue());
        }
    }
}
