package io.rdmo.simulator.queue;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.queue.QueueFile;
import io.rdmo.internal.queue.QueueLayout;
import io.rdmo.internal.queue.QueueScanner;
import io.rdmo.internal.request.CommitWord;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.zip.CRC32C;

/**
 * The worst old bytes that a reused file can have: under each new batch, a batch with the same sequences and another
 * checkpoint, which was whole in the file that it was written to. Only the salt tells such a batch from the new one.
 */
final class Decoys {
    // The offsets in a batch's header.
    private static final int LENGTH = 8;
    private static final int CHECKPOINT = 48;

    private Decoys() {}

    /** Replaces the old bytes below {@code end} of that file with decoys, salted for the file {@code formerNumber}. */
    static void plant(
            Path queue, long endpoint, int number, int formerNumber, int end, Map<Integer, ModelDisk.Sector> old)
            throws IOException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(QueueLayout.find(queue, number))) {
            bytes = in.readNBytes(end + ModelDisk.SECTOR);
        }
        MemorySegment memory = MemorySegment.ofArray(bytes);
        try (QueueFile file = new QueueFile(queue, endpoint, number)) {
            for (QueueScanner scanner = file.scanFrom(0);
                    scanner.findBatch();
                    scanner = file.scanFrom(scanner.nextOffset())) {
                int at = scanner.offset();
                int length = memory.get(I32, (long) at + LENGTH) + CommitWord.addedBytes(scanner.commit());
                int change = checksum(bytes, at, length) ^ CommitWord.salt(endpoint, Position.of(number, at));
                memory.set(I64, (long) at + CHECKPOINT, -1);
                change ^= checksum(bytes, at, length) ^ CommitWord.salt(endpoint, Position.of(formerNumber, at));
                memory.set(I64, at, CommitWord.salted(scanner.commit(), change));
            }
        }
        for (int offset = 0; offset < end; offset += ModelDisk.SECTOR) {
            old.get(offset).bytes = Arrays.copyOfRange(bytes, offset, offset + ModelDisk.SECTOR);
        }
    }

    private static int checksum(byte[] bytes, int batch, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, batch + CommitWord.BYTES, length - CommitWord.BYTES);
        return (int) crc.getValue();
    }
}
