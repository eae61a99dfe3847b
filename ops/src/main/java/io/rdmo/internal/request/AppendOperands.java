package io.rdmo.internal.request;

/** Where an append goes: its pointer, and the slice of the data region that the pointer counts within. */
public record AppendOperands(int pointerRegion, long pointerOffset, int dataRegion, long base, long capacity) {}
