package io.rdmo.internal.link;

import java.nio.channels.SelectionKey;

/**
 * What a connection without a thread waits for: any of the {@link SelectionKey} operations, or the time.
 *
 * @param nanos 0 if there is work already
 */
public record Idle(int operations, long nanos) {}
