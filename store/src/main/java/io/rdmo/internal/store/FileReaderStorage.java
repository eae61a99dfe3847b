package io.rdmo.internal.store;

import io.rdmo.internal.os.FileWatch;
import io.rdmo.internal.os.LockFile;
import java.io.EOFException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/** Keeps the locks and the table in the ring's own file, so they share its permissions, its backups and its end. */
final class FileReaderStorage implements ReaderStorage {
    private final Path file;
    private final long ringBytes;
    private final long tableOffset;
    private final FileWatch watch;
    private final LockFile locks;

    FileReaderStorage(Path file, long ringBytes, boolean writes) throws IOException {
        this.file = file;
        this.ringBytes = ringBytes;
        tableOffset = ReaderTable.offset(ringBytes);
        watch = new FileWatch(file);
        locks = writes ? LockFile.open(file) : LockFile.observe(file);
    }

    @Override
    public boolean tryLock(long first, int count) throws IOException {
        requireSameFile();
        return locks.tryLock(first, count);
    }

    /** The locks are on the file that was opened, but the table is reached by its path. */
    private void requireSameFile() throws IOException {
        if (watch.isGone()) {
            throw new IOException(file + " has been removed, moved or replaced: look the ring up again");
        }
    }

    @Override
    public void unlock(long number) throws IOException {
        locks.unlock(number, 1);
    }

    @Override
    public boolean isHeld(long first, int count) throws IOException {
        return locks.findHeld(first, count) >= 0;
    }

    @Override
    public @Nullable MemorySegment mapTable(Arena arena) throws IOException {
        requireSameFile();
        MemorySegment table = Disk.map(file, tableOffset, ReaderTable.BYTES, MapMode.READ_WRITE, arena);
        return table.byteSize() == ReaderTable.BYTES ? table : null;
    }

    /** Reads the file, since a mapping would fault if the last reader were dropped meanwhile. */
    @Override
    public @Nullable MemorySegment copyTable() throws IOException {
        byte[] table = new byte[ReaderTable.BYTES];
        try (RandomAccessFile in = new RandomAccessFile(file.toFile(), "r")) {
            in.seek(tableOffset);
            in.readFully(table);
        } catch (EOFException none) {
            return null;
        }
        return MemorySegment.ofArray(new long[table.length / Long.BYTES]).copyFrom(MemorySegment.ofArray(table));
    }

    @Override
    public void writeTable(byte[] table) throws IOException {
        change(channel -> {
            for (ByteBuffer rest = ByteBuffer.wrap(table); rest.hasRemaining(); ) {
                channel.write(rest, tableOffset + rest.position());
            }
            return channel;
        });
    }

    @Override
    public void removeTable() throws IOException {
        change(channel -> channel.truncate(ringBytes));
    }

    private void change(Disk.ChannelUse<FileChannel> change) throws IOException {
        requireSameFile();
        Disk.use(file, StandardOpenOption.WRITE, change);
        Disk.force(file);
    }

    @Override
    public void close() {
        locks.close();
    }
}
