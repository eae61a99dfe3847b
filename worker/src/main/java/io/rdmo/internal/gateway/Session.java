package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Idle;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** What an admitted connection is used for. One thread at a time serves a session, and only while it is busy. */
interface Session extends AutoCloseable {
    /** Serves until there is nothing to do, and returns what to wait for. Returns null once the session is over. */
    @Nullable
    Idle serve(AdmittedClient client) throws IOException;

    /** Called once, however the session has ended, unless another session has taken its place. */
    @Override
    default void close() {}
}
