package io.rdmo.internal.fabric;

import java.lang.foreign.MemorySegment;

/** Local memory that is the source of writes or the destination of reads. Only the adapter's thread uses it. */
public abstract sealed class Operand implements AutoCloseable permits Buffer, Registration {
    Operand() {}

    /** The memory. Leave the part that an operation uses alone until the operation's token comes back. */
    public abstract MemorySegment bytes();

    @Override
    public abstract void close();

    /** The descriptor of the operand's registration. Throws unless an operation on the port may use the operand now. */
    abstract long descriptor(Port port);

    abstract void started();

    abstract void finished();
}
