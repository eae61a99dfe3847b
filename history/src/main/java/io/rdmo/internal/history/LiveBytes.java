package io.rdmo.internal.history;

import io.rdmo.internal.store.Damage;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** A region's or a file's bytes as they are now, which others may be writing. */
public interface LiveBytes extends AutoCloseable {
    void read(long offset, MemorySegment into) throws IOException;

    /** Skips bytes that are sure to be zeros: returns the next offset that may have data, or {@link Long#MAX_VALUE}. */
    default long nextData(long offset) {
        return offset;
    }

    @Override
    default void close() throws IOException {}

    /** Reads the file instead of mapping it, so that the holes of a huge file take no memory. */
    static LiveBytes of(Path path) throws IOException {
        FileChannel file = FileChannel.open(path);
        Extents extents = new Extents(path);
        return new LiveBytes() {
            @Override
            public void read(long offset, MemorySegment into) throws IOException {
                for (ByteBuffer rest = into.asByteBuffer(); rest.hasRemaining(); ) {
                    if (file.read(rest, offset + rest.position()) < 0) {
                        throw new Damage(path + " has been cut to " + file.size() + " bytes");
                    }
                }
            }

            @Override
            public long nextData(long offset) {
                return extents.nextData(offset);
            }

            @Override
            public void close() throws IOException {
                extents.close();
                file.close();
            }
        };
    }
}
