package io.rdmo.internal.worker;

import io.rdmo.internal.engine.Durability;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.monitor.HttpSettings;
import io.rdmo.internal.respport.RespSettings;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Doorbells;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * How a worker runs.
 *
 * @param retainBytes the applied history that each target keeps
 * @param backlogBytes what each endpoint may have enqueued and not applied
 * @param sync whether to guard against power loss
 * @param port null if the worker does not listen
 * @param http null if the worker serves no metrics and probes
 * @param resp null if the worker serves no Redis clients
 */
public record Settings(
        int threads,
        long retainBytes,
        long backlogBytes,
        boolean sync,
        @Nullable Port port,
        @Nullable HttpSettings http,
        @Nullable RespSettings resp) {
    public record Port(
            Address address, LinkSettings links, @Nullable Path grantsFile) {
        public Port(Address address, LinkSettings links) {
            this(address, links, null);
        }
    }

    public static final Settings DEFAULTS = new Settings(1, 1L << 30, Control.DEFAULT_BACKLOG_BYTES, false);

    public Settings {
        if (threads < 1 || threads > Doorbells.MAX_ENGINES) {
            throw new IllegalArgumentException(
                    "a worker has 1 to " + Doorbells.MAX_ENGINES + " threads, not " + threads);
        }
        if (retainBytes < 0) {
            throw new IllegalArgumentException("a target cannot retain " + retainBytes + " bytes");
        }
        if (backlogBytes < 1) {
            throw new IllegalArgumentException("a backlog must have room for at least 1 byte, not " + backlogBytes);
        }
    }

    public Settings(int threads, long retainBytes, long backlogBytes, boolean sync) {
        this(threads, retainBytes, backlogBytes, sync, null, null);
    }

    public Settings(
            int threads,
            long retainBytes,
            long backlogBytes,
            boolean sync,
            @Nullable Port port,
            @Nullable HttpSettings http) {
        this(threads, retainBytes, backlogBytes, sync, port, http, null);
    }

    Durability durability() {
        return sync ? Durability.POWER_LOSS : Durability.PROCESS_CRASH;
    }

    /** History expires one journal file at a time, and each file covers about this many bytes of history. */
    long historyStepBytes() {
        return Math.max(retainBytes / 16, 1 << 20);
    }
}
