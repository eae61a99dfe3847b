package io.rdmo;

/**
 * One of a ring's named readers, as {@link Region#readers} found it.
 *
 * @param name the reader's name
 * @param position the position up to which the reader has released records
 * @param lagBytes the bytes from that position to the ring's tail, with the records' frames
 * @param isAttached whether a process has the reader open
 */
public record NamedReader(String name, long position, long lagBytes, boolean isAttached) {}
