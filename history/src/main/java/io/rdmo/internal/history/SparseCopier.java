package io.rdmo.internal.history;

import io.rdmo.internal.store.FileCreator;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Copies bytes into new sparse files, and leaves out their holes and their blocks of zeros. One thread uses it. */
final class SparseCopier {
    private static final int CHUNK_BYTES = 256 << 10;
    private static final int BLOCK_BYTES = 64 << 10;

    private final MemorySegment chunk = Arena.ofAuto().allocate(CHUNK_BYTES);
    private final MemorySegment zeros = Arena.ofAuto().allocate(BLOCK_BYTES);

    /** Copies a file's bytes before an offset, and gives the copy the file's size. */
    void copy(Path original, long end, Path copy) throws IOException {
        long size = Files.size(original);
        try (LiveBytes bytes = LiveBytes.of(original)) {
            copy(bytes, Math.min(end, size), copy, size, ProgressListener.NONE);
        }
    }

    void copy(LiveBytes bytes, long end, Path copy, long size, ProgressListener progressListener) throws IOException {
        FileCreator.UNFORCED.file(copy, new byte[0], size);
        try (FileChannel out = FileChannel.open(copy, StandardOpenOption.WRITE)) {
            for (long at = bytes.nextData(0); at < end; at = bytes.nextData(at + CHUNK_BYTES)) {
                MemorySegment read = chunk.asSlice(0, Math.min(CHUNK_BYTES, end - at));
                bytes.read(at, read);
                for (long block = 0; block < read.byteSize(); block += BLOCK_BYTES) {
                    write(read.asSlice(block, Math.min(BLOCK_BYTES, read.byteSize() - block)), out, at + block);
                }
                if (progressListener.isDue()) {
                    progressListener.reach((double) at / end);
                }
            }
        }
    }

    private void write(MemorySegment block, FileChannel out, long offset) throws IOException {
        if (block.mismatch(zeros.asSlice(0, block.byteSize())) >= 0) {
            for (ByteBuffer rest = block.asByteBuffer(); rest.hasRemaining(); ) {
                out.write(rest, offset + rest.position());
            }
        }
    }
}
