package io.rdmo.internal.store;

import io.rdmo.internal.os.FileWatch;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.ResultTable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The file that holds an endpoint's {@link ResultTable}. The endpoint's writer creates the file before it first asks for
 * a result, so other endpoints have none. The writer and the worker both map the file.
 */
public final class ResultFile implements AutoCloseable {
    private static final Format FORMAT = new Format("results file", "RDMORSLT", 1);

    private final Path path;
    private final Arena arena;
    private final FileWatch watch;
    private final ResultTable table;

    @SuppressWarnings("MustBeClosedChecker") // Closing the file closes the arena.
    private ResultFile(Path path, MapMode mode) throws IOException {
        this.path = path;
        watch = new FileWatch(path);
        arena = Arena.ofShared();
        try {
            table = new ResultTable(FORMAT.map(path, ResultTable.BYTES, mode, arena));
        } catch (IOException | RuntimeException e) {
            arena.close();
            throw e;
        }
    }

    /** Maps the file, or returns null if it is missing or damaged. */
    public static @Nullable ResultFile open(EndpointStore endpoint) throws IOException {
        try {
            return new ResultFile(endpoint.results(), endpoint.target().mode());
        } catch (NoSuchFileException | Damage lost) {
            return null;
        }
    }

    /** For the endpoint's writer: creates an empty table, in place of a missing or damaged file. */
    public static ResultFile create(EndpointStore endpoint) throws IOException {
        // Every byte is written, so that no store to the mapping can meet a full disk.
        byte[] empty = FORMAT.blank(ResultTable.BYTES);
        ResultTable.format(MemorySegment.ofArray(empty));
        FileCreator.FORCED.replace(endpoint.results(), empty);
        // A worker that has mapped an earlier file must let go of it.
        endpoint.announce();
        return new ResultFile(endpoint.results(), MapMode.READ_WRITE);
    }

    /**
     * For a new writer: maps the file if there is one, with the claims of just the requests that are in the queue. If a
     * refusal that still stands may have lost its claim, the refusal gets a new claim, so that a flush reports it.
     */
    public static @Nullable ResultFile inherit(EndpointStore endpoint, Counters counters, long lastSequence)
            throws IOException {
        Ledger ledger = new Ledger();
        counters.readLedger(ledger);
        ledger.forget(counters.told());
        long standing =
                ledger.refusedResult() == null ? 0 : ledger.refusedResult().sequence();
        ResultFile file = open(endpoint);
        if (file == null && standing != 0) {
            file = create(endpoint);
            file.table.claim(0, standing);
        } else if (file != null) {
            try {
                file.dropStrayClaims(lastSequence, standing);
            } catch (IOException | RuntimeException e) {
                file.close();
                throw e;
            }
        }
        return file;
    }

    private void dropStrayClaims(long lastSequence, long standing) throws IOException {
        boolean hasDropped = false;
        boolean needsClaim = standing != 0;
        int damaged = ResultTable.NO_SLOT;
        for (int slot = 0; slot < ResultTable.SLOTS; slot++) {
            long claim = table.claimOf(slot, lastSequence);
            needsClaim &= claim != standing;
            if (claim == ResultTable.DAMAGED || claim > lastSequence) {
                damaged = claim == ResultTable.DAMAGED ? slot : damaged;
                table.claim(slot, ResultTable.FREE);
                hasDropped = true;
            }
        }
        if (needsClaim && damaged != ResultTable.NO_SLOT) {
            table.claim(damaged, standing);
        }
        if (hasDropped) {
            // Other requests will take these sequences, so power loss must not bring the claims back.
            force();
        }
    }

    public ResultTable table() {
        return table;
    }

    /** Whether the file has been removed or replaced. Costs a system call. */
    public boolean isGone() {
        return watch.isGone();
    }

    public void force() throws IOException {
        Disk.force(path);
    }

    @Override
    public void close() {
        arena.close();
    }
}
