package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;
import static io.rdmo.it.fuzz.FuzzTarget.require;

import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.it.fuzz.FuzzTarget;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * An input is a ring, and then the start of its table of named readers, if it has one. A reader, a watcher and each
 * named reader go through it. One with a bad header is mended.
 */
public final class RingFuzz implements FuzzTarget {
    private static final int SIZE = RingLayout.MIN_BYTES;

    /** The table's own words and two slots. */
    private static final int TABLE_START_BYTES = 384;

    private record Seen(long position, long endpoint, String payload) {}

    private final StoredRegion region;

    public RingFuzz(Path scratch) {
        region = new StoredRegion(
                "events", new RegionShape(1, SIZE, RegionShape.Kind.RING), scratch.resolve("ring"), false);
    }

    /** A ring after each push of a few laps, whose reader stays three records behind. */
    @Override
    public List<byte[]> seeds() throws IOException {
        write(new byte[SIZE]);
        RingHeader.makeOrAdopt(region, 1);
        Rig rig = new Rig(MemoryKind.MAPPED);
        int ring = rig.region(SIZE, RegionShape.Kind.RING);
        rig.memory().store(ring, 0, Files.readAllBytes(region.file()));
        Initiator out = rig.endpoint();
        List<byte[]> seeds = new ArrayList<>();
        for (int i = 0; i < 16; i++) {
            out.send(Call.push(ring, "x".repeat(i * 3)));
            rig.drain();
            seeds.add(rig.memory().load(ring, 0, SIZE));
            long head = MemorySegment.ofArray(seeds.get(Math.max(0, i - 2))).get(I64, RingLayout.TAIL);
            rig.setWord(ring, RingLayout.HEAD, head);
        }
        seeds.add(withNamedReaders(seeds.get(3)));
        seeds.add(withNamedReaders(seeds.get(15)));
        return seeds;
    }

    private byte[] withNamedReaders(byte[] ring) throws IOException {
        write(ring);
        NamedReaders.create(region, "oldest", false);
        NamedReaders.create(region, "tail", true);
        byte[] file = Files.readAllBytes(region.file());
        byte[] input = Arrays.copyOf(file, SIZE + TABLE_START_BYTES);
        System.arraycopy(file, (int) ReaderTable.offset(SIZE), input, SIZE, TABLE_START_BYTES);
        return input;
    }

    @Override
    public String run(byte[] input) throws IOException {
        write(input);
        try {
            RingHeader.check(region);
        } catch (IOException e) {
            require(e.getMessage().contains(region.file().toString()), "an error names the file, unlike " + e);
            return e instanceof Damage ? repair() : "refused";
        }
        try (RingFile ring = new RingFile(region)) {
            List<Seen> read = new ArrayList<>();
            List<Seen> watched = new ArrayList<>();
            boolean isWhole = read(ring, read);
            boolean isWatched = watch(ring, watched);
            require(
                    isWatched ? isWhole && watched.equals(read) : watched.equals(read.subList(0, watched.size())),
                    "a watcher sees what the reader does");
            require(!ring.whyNoRoom().isEmpty(), "status has something to say");
            if (RingHeader.mayHaveTable(ring.header())) {
                consumeAsEachNamedReader(ring);
            }
            return isWhole ? "read" : "damaged";
        }
    }

    private static void consumeAsEachNamedReader(RingFile ring) {
        try {
            for (ReaderStatus reader : NamedReaders.list(ring)) {
                require(reader.lagBytes() >= 0 && reader.lagBytes() <= ring.capacity(), "a lag is within one lap");
                consume(ring, reader.name());
            }
        } catch (IOException e) {
            require(e.getMessage().contains("ring events has lost its table"), "an error names the ring, unlike " + e);
        }
    }

    private static void consume(RingFile ring, String name) {
        long before = ring.head();
        try (ReaderSlot slot = new ReaderSlot(ring, name)) {
            RingCursor cursor = new RingCursor(ring, slot.released());
            while (cursor.next()) {
                slot.release(cursor.position());
                require(ring.head() <= cursor.position(), "the head passes no reader");
            }
        } catch (IOException e) {
            requireNamed(ring, e);
        }
        require(ring.head() == before || (ring.head() > before && ring.head() <= ring.tail()), "the head only rises");
    }

    private String repair() throws IOException {
        RingHeader.repair(region);
        try (RingFile ring = new RingFile(region)) {
            require(!ring.isDropped() && !new RingCursor(ring).next(), "a ring that lost its header starts empty");
        }
        return "mended";
    }

    private static boolean read(RingFile ring, List<Seen> records) {
        try {
            RingCursor cursor = new RingCursor(ring);
            for (long last = ring.head(); cursor.next(); last = cursor.position()) {
                require(cursor.position() > last && cursor.position() <= ring.tail(), "positions rise to the tail");
                require(cursor.position() - ring.head() <= ring.capacity(), "a ring holds at most one lap");
                records.add(new Seen(
                        cursor.position(),
                        cursor.endpoint(),
                        Call.text(cursor.payload().toArray(I8))));
            }
            require(!ring.isHeld(), "a held ring is never read to its end");
            require(cursor.position() == ring.tail(), "a reader stops only at the tail");
            return true;
        } catch (IOException e) {
            requireNamed(ring, e);
            return false;
        }
    }

    private static boolean watch(RingFile ring, List<Seen> records) {
        try {
            RingPeeker watcher = new RingPeeker(ring);
            RingChunk sight = watcher.next();
            for (; sight instanceof RingChunk.Run(long start, MemorySegment run); sight = watcher.next()) {
                for (long at = 0; at < run.byteSize(); ) {
                    long frame = run.get(I64, at);
                    MemorySegment payload = run.asSlice(at + RingLayout.FRAME_BYTES, RingLayout.payloadBytes(frame));
                    at += RingLayout.recordBytes(payload.byteSize());
                    records.add(new Seen(start + at, RingLayout.endpoint(frame), Call.text(payload.toArray(I8))));
                }
                require(records.size() <= ring.capacity() / RingLayout.FRAME_BYTES, "a watcher comes to an end");
            }
            require(sight == null, "nothing overtakes a watcher of a ring that is still");
            return true;
        } catch (IOException e) {
            requireNamed(ring, e);
            return false;
        }
    }

    private static void requireNamed(RingFile ring, IOException e) {
        boolean isHold = ring.isHeld() && e.getMessage().contains("ring events is held");
        require(isHold || e.getMessage().contains("ring events is damaged"), "an error names the ring, unlike " + e);
    }

    private void write(byte[] bytes) throws IOException {
        try (RandomAccessFile out = new RandomAccessFile(region.file().toFile(), "rw")) {
            out.write(Arrays.copyOf(bytes, SIZE));
            out.setLength(SIZE);
            if (bytes.length > SIZE) {
                out.seek(ReaderTable.offset(SIZE));
                out.write(Arrays.copyOfRange(bytes, SIZE, SIZE + ReaderTable.BYTES));
            }
        }
    }
}
