package io.rdmo.internal.store;

/**
 * Where a region's bytes are, if the worker has no file for them.
 *
 * @param memory tells these bytes from all others, on any host; 0 if no other process can map them
 * @param boot that of their host when it last offered them
 * @param host the process that offers them, as {@code PID@HOST}, or else the worker's address
 */
public record ExposedLocation(long memory, long boot, String host) {}
