package io.rdmo.internal.backend;

import io.rdmo.internal.request.ResultTable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A writer's access to its endpoint's {@link ResultTable}. Any thread may call any method, even while the endpoint
 * closes. A table that has been closed throws {@link IllegalStateException}.
 */
public interface ResultSlots {
    /** Returns the table, or null if there is none yet. */
    @Nullable
    ResultTable table();

    /** Returns the table, and creates it if needed. */
    ResultTable createTable() throws IOException;

    /** Claims a slot of the table before its request is written, or frees the slot. */
    void claim(int slot, long sequence);

    /** The sequence up to which the table has the answers, as far as is known without a wait. */
    long appliedSequence();

    /** Throws if no further answer can come. May cost a system call. */
    void requireAnswerable() throws IOException;
}
