package io.rdmo.internal.resp;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The work that answers one command, or a run of writes. */
@FunctionalInterface
interface Task {
    /**
     * Does the work, and writes the answers.
     *
     * @param wait null on the event loop, where nothing may block
     * @return false if the work must wait, in which case it is called again on a thread that may
     * @throws RuntimeException only if the task has one answer to give, and has written none
     */
    boolean run(Replies out, @Nullable Wait wait);

    /** A task that never blocks. */
    static Task now(Consumer<Replies> work) {
        return (out, _) -> {
            work.accept(out);
            return true;
        };
    }

    /** Work that may block. */
    @FunctionalInterface
    interface Blocking {
        void run(Replies out, Wait wait);
    }

    static Task blocking(Blocking work) {
        return (out, wait) -> {
            if (wait != null) {
                work.run(out, wait);
            }
            return wait != null;
        };
    }
}
