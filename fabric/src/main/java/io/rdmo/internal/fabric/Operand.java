package io.rdmo.internal.fabric;

import java.lang.foreign.MemorySegment;

/** Local memory that writes take their bytes from, and reads put theirs in. It belongs to its adapter's thread. */
public abstract sealed class Operand implements AutoCloseable permits Buffer, Registration {
    Operand() {}

    /** The memory. The part that an operation uses must be left alone until its token comes back. */
    public abstract MemorySegment bytes();

    @Override
    public abstract void close();

    /** The descriptor of its registration. Throws unless an operation on that port may use it now. */
    abstract long descriptor(Port port);

    abstract void started();

    abstract void finished();
}
