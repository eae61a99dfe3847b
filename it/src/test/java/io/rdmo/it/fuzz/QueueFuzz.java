package io.rdmo.it.fuzz;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I8;
import static io.rdmo.it.fuzz.FuzzTarget.require;

import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.queue.QueueReader;
import io.rdmo.internal.queue.QueueWriter;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.worker.QueueSalvage;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * An input is a list of edits to a real queue of three files. Each is four bytes: the file and the kind of edit, a u16
 * place, and a value. No checksum is repaired, so every batch that comes out must be one that went in.
 */
public final class QueueFuzz implements FuzzTarget {
    private static final int FILES = 3;
    private static final int BATCHES_PER_FILE = 4;
    private static final int EDIT_BYTES = 4;
    private static final int MAX_EDITS = 8;

    /** Most edits go this near the end of a file's excerpts, where its batches are. */
    private static final int NEAR_BYTES = 640;

    private final EndpointStore endpoint;
    private final Counters counters;
    private final List<byte[]> batches = new ArrayList<>();
    private final List<MemorySegment> files = new ArrayList<>();
    private final List<byte[]> originals = new ArrayList<>();

    public QueueFuzz(Path scratch) throws IOException {
        endpoint = Directory.open(scratch).target("target").endpoint("endpoint");
        try (LockFile _ = endpoint.lockAsWriter(false)) {
            counters = endpoint.counters();
            for (int file = 0; file < FILES; file++) {
                writeFile();
            }
        }
    }

    private void writeFile() throws IOException {
        try (QueueWriter writer = new QueueWriter(endpoint, counters, Boot.process())) {
            for (int i = 0; i < BATCHES_PER_FILE; i++) {
                BatchWriter batch = new BatchWriter();
                SmallTarget.append(batch, new AppendOperands(1, 0, 2, 0, 64), batches.size() + 1);
                writer.reserve(batch, batch.length());
                writer.write(batch, 0, batches.size());
                long end = Position.offset(counters.tail().end());
                batches.add(batch.bytes()
                        .asSlice(end - ((batch.length() + 7) & ~7), batch.length())
                        .toArray(I8));
            }
        }
        try (Stream<Path> paths = Files.walk(endpoint.queue())) {
            Path newest = paths.filter(path -> path.toString().endsWith(".cq4"))
                    .sorted()
                    .toList()
                    .getLast();
            long used = Position.offset(counters.tail().end()) + 2L * Long.BYTES;
            if (files.size() < FILES - 1) {
                // Spares each scan 64 MiB of zeros. That of the last file stops at the tail.
                try (RandomAccessFile file = new RandomAccessFile(newest.toFile(), "rw")) {
                    file.setLength(used);
                }
            }
            files.add(Disk.map(newest, used, MapMode.READ_WRITE, Arena.global()));
            originals.add(files.getLast().toArray(I8));
        }
    }

    @Override
    public List<byte[]> seeds() {
        return List.of(new byte[EDIT_BYTES], new byte[] {1, 100, 0, 1});
    }

    @Override
    public String run(byte[] input) throws IOException {
        Files.deleteIfExists(endpoint.queue().resolveSibling("gaps"));
        for (int file = 0; file < FILES; file++) {
            files.get(file).copyFrom(MemorySegment.ofArray(originals.get(file)));
        }
        ByteBuffer edits = ByteBuffer.wrap(input).order(ByteOrder.LITTLE_ENDIAN);
        for (int i = 0; i < MAX_EDITS && edits.remaining() >= EDIT_BYTES; i++) {
            edit(edits.get() & 0xFF, edits.getChar(), edits.get());
        }
        try {
            readAll();
            return "whole";
        } catch (Damage damage) {
            require(damage.getMessage().contains(".cq4"), "damage names its file, unlike " + damage);
        }
        require(!QueueSalvage.skipDamage(endpoint).isEmpty(), "skipping finds the damage that reading did");
        readAll();
        return "skipped";
    }

    private void edit(int choice, int place, byte value) {
        MemorySegment file = files.get(choice % FILES);
        long near = file.byteSize() - 1 - place % NEAR_BYTES;
        switch (choice / FILES % 4) {
            case 0 -> file.set(I8, near, (byte) (file.get(I8, near) ^ value));
            case 1 ->
                file.asSlice(near, Math.min(value & 0xFF, file.byteSize() - near))
                        .fill((byte) 0);
            case 2 -> file.set(I32, near & -Integer.BYTES, (value & 0xC0) << 24 | (value & 0x3F) * Integer.BYTES);
            default -> file.set(I8, place % file.byteSize(), value);
        }
    }

    private void readAll() throws IOException {
        try (QueueReader reader =
                new QueueReader(endpoint.queue(), counters, new Progress(), Runnable::run, () -> {})) {
            reader.setGaps(endpoint.gaps().read());
            long sequence = 0;
            for (BatchCursor batch = new BatchCursor(); reader.next(batch); reader.release()) {
                require(batch.sequence() == sequence + 1, "each request is read or in a gap, once and in order");
                require(batch.isGap() || isAsWritten(batch), "a batch is as it was written");
                sequence = batch.lastSequence();
            }
            reader.checkEnd();
            require(sequence == batches.size(), "no request is lost in silence");
        }
    }

    private boolean isAsWritten(BatchCursor batch) {
        byte[] written = batches.get((int) batch.sequence() - 1);
        long start = Position.offset(batch.position());
        return Arrays.equals(batch.bytes().asSlice(start, written.length).toArray(I8), written);
    }
}
