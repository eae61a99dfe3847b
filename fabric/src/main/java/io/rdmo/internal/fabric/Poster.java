package io.rdmo.internal.fabric;

import static io.rdmo.internal.fabric.Native.putLong;

import io.rdmo.internal.fabric.Abi.FiMsg;
import io.rdmo.internal.fabric.Abi.FiMsgRma;
import io.rdmo.internal.fabric.Abi.FiOpsMsg;
import io.rdmo.internal.fabric.Abi.FiOpsRma;
import io.rdmo.internal.fabric.Abi.FiRmaIov;
import io.rdmo.internal.fabric.Abi.FidEp;
import io.rdmo.internal.fabric.Abi.Iovec;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Posts operations to one endpoint. Each post returns 0 or a negated error number. libfabric is done with an
 * operation's structs when the call returns, so one set of structs serves every operation.
 */
final class Poster {
    private final long endpoint;
    private final MemorySegment sendmsg;
    private final MemorySegment recvmsg;
    private final MemorySegment writemsg;
    private final MemorySegment readmsg;
    private final long message;
    private final long transfer;
    private final long local;
    private final long descriptor;
    private final long remote;

    Poster(long endpoint, Arena arena, int pieces) {
        this.endpoint = endpoint;
        sendmsg = Native.function(endpoint, FidEp.MSG, FiOpsMsg.SENDMSG);
        recvmsg = Native.function(endpoint, FidEp.MSG, FiOpsMsg.RECVMSG);
        writemsg = Native.function(endpoint, FidEp.RMA, FiOpsRma.WRITEMSG);
        readmsg = Native.function(endpoint, FidEp.RMA, FiOpsRma.READMSG);
        message = Native.struct(arena);
        transfer = Native.struct(arena);
        local = Native.struct(arena);
        descriptor = Native.struct(arena);
        remote = arena.allocate((long) pieces * FiRmaIov.BYTES, Long.BYTES).address();
        putLong(message + FiMsg.MSG_IOV, local);
        putLong(message + FiMsg.DESC, descriptor);
        putLong(message + FiMsg.IOV_COUNT, 1);
        putLong(transfer + FiMsgRma.MSG_IOV, local);
        putLong(transfer + FiMsgRma.DESC, descriptor);
        putLong(transfer + FiMsgRma.IOV_COUNT, 1);
        putLong(transfer + FiMsgRma.RMA_IOV, remote);
    }

    /** Names the local memory of the next operation. */
    void local(long address, long length, long registration) {
        putLong(local + Iovec.IOV_BASE, address);
        putLong(local + Iovec.IOV_LEN, length);
        putLong(descriptor, registration);
    }

    int send(long peer, long context, long flags) {
        return message(sendmsg, peer, context, flags);
    }

    int receive(long context, long flags) {
        return message(recvmsg, Abi.FI_ADDR_UNSPEC, context, flags);
    }

    int write(long peer, Pieces pieces, long context) {
        return transfer(writemsg, peer, pieces, context, Abi.FI_DELIVERY_COMPLETE);
    }

    int read(long peer, Pieces pieces, long context) {
        return transfer(readmsg, peer, pieces, context, 0);
    }

    private int message(MemorySegment function, long peer, long context, long flags) {
        putLong(message + FiMsg.ADDR, peer);
        putLong(message + FiMsg.CONTEXT, context);
        return (int) Native.call(function, endpoint, message, flags | Abi.FI_COMPLETION);
    }

    private int transfer(MemorySegment function, long peer, Pieces pieces, long context, long flags) {
        for (int i = 0; i < pieces.count(); i++) {
            long piece = remote + (long) i * FiRmaIov.BYTES;
            putLong(piece + FiRmaIov.ADDR, pieces.address(i));
            putLong(piece + FiRmaIov.LEN, pieces.length(i));
            putLong(piece + FiRmaIov.KEY, pieces.key(i));
        }
        putLong(transfer + FiMsgRma.RMA_IOV_COUNT, pieces.count());
        putLong(transfer + FiMsgRma.ADDR, peer);
        putLong(transfer + FiMsgRma.CONTEXT, context);
        return (int) Native.call(function, endpoint, transfer, flags | Abi.FI_COMPLETION);
    }
}
