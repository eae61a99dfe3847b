package io.rdmo.examples;

import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Result;
import io.rdmo.Status;
import io.rdmo.Target;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The output of a shuffle's mappers. All partitions share one heap of blocks, so a hot partition takes what it needs. An
 * attempt's blocks count only once it has committed their index, and only one attempt of each mapper can commit.
 *
 * <pre>
 * commits  for each mapper, u64 1 + the offset of its index in the heap, or 0
 * index    u32 blocks, and for each: u32 partition, u32 length, u64 offset
 * </pre>
 */
final class MapOutputs {
    private static final int BLOCK_BYTES = 64 << 10;
    private static final int ENTRY_BYTES = 16;
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    private final Region commits;
    private final Pointer tail;

    MapOutputs(Target target, int mappers) {
        commits = target.create("commits", (long) mappers * Long.BYTES);
        Region heap = target.create("heap", 1 << 30);
        tail = target.create("tail", Long.BYTES).pointer(0, heap);
    }

    boolean isCommitted(int mapper) {
        return commits.counter((long) mapper * Long.BYTES) != 0;
    }

    Attempt attempt(Endpoint out, int mapper) {
        return new Attempt(out, mapper);
    }

    /** Returns all that a committed mapper wrote to the partition, in order. */
    ByteBuffer read(int mapper, int partition) {
        ByteBuffer all = tail.bytes().asByteBuffer();
        ByteBuffer index = all.position(Math.toIntExact(commits.counter((long) mapper * Long.BYTES) - 1));
        List<ByteBuffer> blocks = new ArrayList<>();
        for (int left = index.getInt(); left > 0; left--) {
            boolean isWanted = index.getInt() == partition;
            int length = index.getInt();
            int offset = Math.toIntExact(index.getLong());
            if (isWanted) {
                blocks.add(all.slice(offset, length));
            }
        }
        ByteBuffer joined = ByteBuffer.allocate(
                blocks.stream().mapToInt(ByteBuffer::remaining).sum());
        blocks.forEach(joined::put);
        return joined.flip();
    }

    private record Block(int partition, int length, Result offset) {}

    /** One run of a mapper. It waits for nothing until it commits, so it can write up to 16,384 blocks. */
    final class Attempt {
        private final Endpoint out;
        private final int mapper;
        private final Map<Integer, ByteBuffer> buffers = new HashMap<>();
        private final List<Block> blocks = new ArrayList<>();

        private Attempt(Endpoint out, int mapper) {
            this.out = out;
            this.mapper = mapper;
        }

        /** A record may span any number of blocks. */
        void write(int partition, byte[] record) {
            ByteBuffer buffer = buffers.computeIfAbsent(partition, _ -> ByteBuffer.allocate(BLOCK_BYTES));
            for (int start = 0, length; start < record.length; start += length) {
                if (!buffer.hasRemaining()) {
                    send(partition, buffer);
                }
                length = Math.min(buffer.remaining(), record.length - start);
                buffer.put(record, start, length);
            }
        }

        private void send(int partition, ByteBuffer buffer) {
            blocks.add(new Block(partition, buffer.position(), out.withResult().append(tail, buffer.flip())));
            buffer.clear();
        }

        /** Returns false if another attempt came first. Throws if the heap was full. */
        boolean commit() {
            buffers.forEach(this::send);
            ByteBuffer index = ByteBuffer.allocate(Integer.BYTES + blocks.size() * ENTRY_BYTES);
            index.putInt(blocks.size());
            for (Block block : blocks) {
                index.putInt(block.partition).putInt(block.length);
                index.putLong(block.offset.await(TIMEOUT).value());
            }
            long offset =
                    out.withResult().append(tail, index.flip()).await(TIMEOUT).value();
            Result commit = out.compareAndSwap(commits, (long) mapper * Long.BYTES, 0, 1 + offset);
            if (commit.await(TIMEOUT).status().orElse(null) == Status.CONDITION_FAILED) {
                return false;
            }
            // Throws for any other refusal.
            commit.value();
            return true;
        }
    }
}
