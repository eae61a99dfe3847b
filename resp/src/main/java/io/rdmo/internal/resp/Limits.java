package io.rdmo.internal.resp;

import java.time.Duration;

/**
 * The limits of a server, which docs/resp.md lists. Tests shorten the times.
 *
 * @param patience how long a command waits for room or for the worker, and how long a client has to be admitted
 * @param stall how long a client may hold shared memory while it neither finishes a command nor reads an answer
 * @param idle how long an endpoint or a reader stays open with no command
 */
public record Limits(int connections, Duration patience, Duration stall, Duration idle) {
    public static final Limits DEFAULTS =
            new Limits(1024, Duration.ofSeconds(10), Duration.ofSeconds(30), Duration.ofSeconds(60));

    /** The arguments of a command or a transaction. The largest scatter fits. */
    static final int COMMAND_BYTES = 12 << 20;

    static final int ARGUMENTS = 200_000;

    /** A command of a client that has not been admitted. The longest token fits. */
    static final int STRANGER_COMMAND_BYTES = 8 << 10;

    /** Connections that have not been admitted, which do not count among {@link #connections}. */
    static final int STRANGERS = 256;

    static final int LINE_BYTES = 1024;

    /** The writes of a transaction, and of any other batch. */
    static final int BATCH_WRITES = 4096;

    /** The heap that all commands share until they have run, and what each connection may use in any case. */
    static final int ALL_INPUT_BYTES = 64 << 20;

    static final int OWN_INPUT_BYTES = 32 << 10;

    /** The answers that one client has not read, those of all clients, and what each may have in any case. */
    static final int UNREAD_BYTES = 32 << 20;

    static final int ALL_UNREAD_BYTES = 256 << 20;
    static final int OWN_UNREAD_BYTES = 256 << 10;

    static final int READ_BYTES = 8 << 20;
    static final int NEXT_RECORDS = 65_536;
    static final int NEXT_MILLIS = 600_000;
    static final int OPEN_ENDPOINTS = 1024;
    static final int OPEN_READERS = 1024;
}
