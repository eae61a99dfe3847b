package io.rdmo.internal.remote;

import io.rdmo.internal.backend.ResultSlots;
import io.rdmo.internal.request.ResultTable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The results of an endpoint at a remote worker, in its {@link Channel}'s copy of the table. */
record RemoteResultSlots(Uplink uplink, Channel channel) implements ResultSlots {
    @Override
    public @Nullable ResultTable table() {
        return channel.results.table();
    }

    @Override
    public ResultTable createTable() {
        return channel.results.createTable();
    }

    @Override
    public void claim(int slot, long sequence) {
        if (channel.results.claim(slot, sequence)) {
            uplink.channels.wantsTurn(channel);
        }
    }

    @Override
    public long appliedSequence() {
        if (channel.appliedSequence < channel.sequence) {
            uplink.drive();
        }
        return channel.appliedSequence;
    }

    @Override
    public void requireAnswerable() throws IOException {
        if (channel.hasEnded) {
            throw new IOException(channel.trouble);
        }
    }
}
