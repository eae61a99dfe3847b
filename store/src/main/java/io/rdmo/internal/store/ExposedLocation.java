package io.rdmo.internal.store;

/**
 * Where a region's bytes are, if the worker has no file for them.
 *
 * @param memory an id that distinguishes these bytes from all others, on any host; 0 if no other process can map them
 * @param boot the boot id of the bytes' host when it last exposed them
 * @param host the process that exposes the bytes, as {@code PID@HOST}, or else the worker's address
 */
public record ExposedLocation(long memory, long boot, String host) {}
