package io.rdmo.internal.protocol;

import io.rdmo.internal.link.Message;
import java.io.IOException;
import java.util.List;

/**
 * What a worker asks of a ring's host for a reader on a third host, since only the ring's host can lock a reader's
 * place and store its position. The places that a link has taken are freed when the link ends.
 *
 * @param reader empty for the reader with no name, and for a watcher
 */
public record ReaderCall(Kind kind, String reader, long position, long mayHaveReleased) {
    public enum Kind {
        /** Takes the reader's place, as {@link ReadRequest.Ring} does. The answer holds the released position. */
        OPEN,
        /**
         * Moves the reader over its next run. The answer holds why the ring is dropped, or no text; whether the chunk
         * is a gap; and the chunk's first and last positions, which are equal if there is no record yet.
         */
        NEXT,
        /** As {@link #NEXT}, for a watcher that is at the position. The host keeps nothing for a watcher. */
        PEEK,
        RELEASE,
        /** Fails as a release up to the position would, and changes nothing. */
        CHECK,
        /** Frees the place, if the link has it. The position is the furthest that the application has seen. */
        CLOSE,
        // These are answered as the worker answers the calls for a ring of its own.
        CREATE,
        CREATE_AT_TAIL,
        LIST,
        DROP
    }

    public Message toMessage() {
        return new Message()
                .put(List.of(Kind.values()).indexOf(kind))
                .put(reader)
                .put(position)
                .put(mayHaveReleased);
    }

    public static ReaderCall read(Message in) throws IOException {
        return new ReaderCall(
                Kind.values()[in.number(0, Kind.values().length - 1)], in.text(), in.number(), in.number());
    }
}
