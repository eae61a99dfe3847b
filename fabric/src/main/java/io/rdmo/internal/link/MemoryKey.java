package io.rdmo.internal.link;

/** How RMA names exposed memory, on one link. Both numbers are 0 on a socket, whose frames name offsets. */
public record MemoryKey(long address, long key) {}
