package io.rdmo.internal.queue;

import io.rdmo.internal.os.FileIdentity;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;

/** A writer's mapping of a queue file. The mapping survives a rename, so a reused file takes no page faults. */
record WritableMapping(FileIdentity identity, Arena arena, MemorySegment bytes, ByteBuffer view) {
    @SuppressWarnings("MustBeClosedChecker") // Unmapping closes the arena.
    static WritableMapping of(Path file, FileIdentity identity) throws IOException {
        Arena arena = Arena.ofShared();
        MemorySegment bytes = Disk.map(file, QueueLayout.BYTES, MapMode.READ_WRITE, arena);
        if (bytes.byteSize() < QueueLayout.BYTES) {
            arena.close();
            throw new Damage(file + " is damaged: it has been cut short");
        }
        return new WritableMapping(identity, arena, bytes, Disk.unguardedView(bytes));
    }

    void unmap() {
        arena.close();
    }
}
