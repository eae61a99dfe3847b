package io.rdmo.internal.fabric;

import static io.rdmo.internal.fabric.Native.getInt;
import static io.rdmo.internal.fabric.Native.getLong;

import io.rdmo.internal.fabric.Abi.FiCqErrEntry;
import io.rdmo.internal.fabric.Abi.FiCqMsgEntry;
import io.rdmo.internal.fabric.Abi.FiOpsCq;
import io.rdmo.internal.fabric.Abi.FiOpsFabric;
import io.rdmo.internal.fabric.Abi.FidCq;
import io.rdmo.internal.fabric.Abi.FidFabric;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Reads one port's completions and turns them into events. Reading is also what makes a provider progress. */
final class CompletionQueue {
    private static final int BATCH = 64;

    private final Libfabric library;
    private final InFlight inFlight;
    private final ReceivePool receives;
    private final long fabric;
    private final long queue;
    private final MemorySegment read;
    private final MemorySegment trywait;
    private final MemorySegment error;
    private final MemorySegment text;
    private final long entries;
    private final long queueList;
    private int next;
    private int end;

    CompletionQueue(Libfabric library, Port port, Arena arena, InFlight inFlight, ReceivePool receives) {
        this.library = library;
        this.inFlight = inFlight;
        this.receives = receives;
        fabric = port.fabric();
        queue = port.queue();
        read = Native.function(queue, FidCq.OPS, FiOpsCq.READ);
        trywait = Native.function(fabric, FidFabric.OPS, FiOpsFabric.TRYWAIT);
        error = arena.allocate(Abi.STRUCT_BYTES, Long.BYTES);
        text = arena.allocate(Abi.STRUCT_BYTES);
        entries = arena.allocate((long) BATCH * FiCqMsgEntry.BYTES, Long.BYTES).address();
        queueList = Native.struct(arena);
        Native.putLong(queueList, queue);
    }

    /** Delivers at most one batch, and returns whether there was anything. */
    boolean deliver(AdapterEvents events) throws FabricException {
        if (next == end) {
            int count = (int) Native.call(read, queue, entries, BATCH);
            if (count == -Abi.FI_EAGAIN || count == 0) {
                return false;
            }
            if (count == -Abi.FI_EAVAIL) {
                return deliverError(events);
            }
            library.check(count, "fi_cq_read");
            next = 0;
            end = count;
        }
        while (next < end) {
            long entry = entries + (long) next++ * FiCqMsgEntry.BYTES;
            long context = getLong(entry + FiCqMsgEntry.OP_CONTEXT);
            int slot = inFlight.find(context);
            if (slot >= 0) {
                events.completed(inFlight.finish(slot));
            } else {
                receives.complete(
                        context, getLong(entry + FiCqMsgEntry.FLAGS), getLong(entry + FiCqMsgEntry.LEN), events);
            }
        }
        return true;
    }

    private boolean deliverError(AdapterEvents events) throws FabricException {
        long entry = error.fill((byte) 0).address();
        int count = (int) Native.call(Native.function(queue, FidCq.OPS, FiOpsCq.READERR), queue, entry, 0);
        if (count == -Abi.FI_EAGAIN) {
            return false;
        }
        library.check(count, "fi_cq_readerr");
        long context = getLong(entry + FiCqErrEntry.OP_CONTEXT);
        int slot = inFlight.find(context);
        if (slot >= 0) {
            FabricException cause =
                    library.failure(Math.abs(getInt(entry + FiCqErrEntry.ERR)), "a fabric operation", detail(entry));
            events.failed(inFlight.finish(slot), cause);
        } else {
            // An error with an unknown context concerns a connection, and any stranger can cause such an error.
            receives.fail(context);
        }
        return true;
    }

    private String detail(long entry) {
        int code = getInt(entry + FiCqErrEntry.PROV_ERRNO);
        if (code == 0) {
            return "";
        }
        MemorySegment strerror = Native.function(queue, FidCq.OPS, FiOpsCq.STRERROR);
        long data = getLong(entry + FiCqErrEntry.ERR_DATA);
        return Native.string(
                Native.call(strerror, queue, code, data, text.fill((byte) 0).address(), text.byteSize() - 1));
    }

    /** Arms the wait descriptor. Returns 0 if it is safe to sleep on the descriptor, or else a negated error number. */
    int tryWait() {
        return (int) Native.call(trywait, fabric, queueList, 1);
    }
}
