package io.rdmo.internal.cli.region;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.rdmo.internal.backend.Backend;
import io.rdmo.internal.backend.LocalTarget;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.Route;
import io.rdmo.internal.cli.base.Sizes;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.protocol.ReadRequest;
import io.rdmo.internal.remote.RemoteTarget;
import io.rdmo.internal.store.StoredRegion;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "read",
        description = {
            "Prints a region's bytes: raw, or as a hex dump on a terminal.",
            "It reads live memory, so pause the target first if the bytes must be of one moment. Of a ring it"
                    + " prints the header and the framed records, released ones too; tail prints the records."
        },
        footer = "  rdmo read log --offset 4k --length 256")
public final class ReadCommand extends Subcommand {
    private static final int CHUNK_BYTES = 256 << 10;

    @Parameters(paramLabel = "NAME", description = "The region.")
    String name = "";

    @Option(
            names = "--offset",
            paramLabel = "SIZE",
            converter = Sizes.class,
            description = "The first byte, such as 4096, 0x1000 or 4k. Default: 0.")
    long offset;

    @Option(
            names = "--length",
            paramLabel = "SIZE",
            converter = Sizes.class,
            description = "How many bytes. Default: to the end of the region.")
    @Nullable
    Long length;

    @Override
    protected int run(TargetLocation location, Terminal terminal) throws IOException {
        try (Backend backend = location.look()) {
            TargetBackend target = location.target(backend);
            StoredRegion region = TargetLocation.region(target, name);
            long end = end(region.shape().size());
            boolean isHere = region.isWithinReach();
            if (!isHere && location.route() instanceof Route.Local) {
                throw new IllegalArgumentException("region " + name + " is in " + region.place()
                        + ", out of reach of --dir: read it with --worker HOST:PORT");
            }
            if (region.isRing()) {
                terminal.tell(name + " is a ring, so these are its header and frames: rdmo tail " + name
                        + " prints its records");
            }
            HexDump dump = new HexDump(offset, end);
            if (!isHere && target instanceof RemoteTarget remote) {
                byte[] chunk = new byte[ReadRequest.PART_BYTES];
                remote.stream(region, offset, end - offset, (_, part) -> {
                    MemorySegment.ofArray(chunk).copyFrom(part);
                    return print(chunk, (int) part.byteSize(), dump, terminal);
                });
            } else {
                if (target instanceof LocalTarget local) {
                    local.store().syncPoints().awaitRedo(region);
                }
                printFile(region.file(), end, dump, terminal);
            }
        }
        return Exit.DONE;
    }

    /** Reads the file instead of mapping it, so that the holes of a huge region take no memory. */
    private void printFile(Path path, long end, HexDump dump, Terminal terminal) throws IOException {
        try (FileChannel file = FileChannel.open(path)) {
            ByteBuffer chunk = ByteBuffer.allocate(CHUNK_BYTES);
            boolean hasReader = true;
            for (long at = offset; at < end && hasReader; at += chunk.limit()) {
                chunk.clear().limit((int) Math.min(CHUNK_BYTES, end - at));
                while (chunk.hasRemaining()) {
                    if (file.read(chunk, at + chunk.position()) < 0) {
                        throw new EOFException(path + " is shorter than region " + name);
                    }
                }
                hasReader = print(chunk.array(), chunk.limit(), dump, terminal);
            }
        }
    }

    /** Returns false if nobody reads the output any more. */
    private static boolean print(byte[] bytes, int length, HexDump dump, Terminal terminal) throws IOException {
        if (!terminal.isScreen()) {
            return terminal.write(bytes, length);
        }
        byte[] rows = dump.next(bytes, length).getBytes(US_ASCII);
        return terminal.write(rows, rows.length);
    }

    private long end(long size) {
        if (offset > size) {
            throw new IllegalArgumentException(
                    String.format(Locale.ROOT, "--offset %,d lies outside %s (%,d bytes)", offset, name, size));
        }
        if (length != null && length > size - offset) {
            throw new IllegalArgumentException(String.format(
                    Locale.ROOT, "--length %,d at offset %,d ends outside %s (%,d bytes)", length, offset, name, size));
        }
        return length == null ? size : offset + length;
    }
}
