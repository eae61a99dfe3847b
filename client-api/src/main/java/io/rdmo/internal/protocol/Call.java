package io.rdmo.internal.protocol;

import io.rdmo.internal.link.Message;
import java.io.IOException;
import java.time.Duration;

/**
 * What a client may ask over a control connection. A question holds the call's number, the target's name, the target's
 * identity (0 if not known yet), and then the arguments listed below. The reply is an {@link Answer}.
 */
public enum Call {
    /** Answers the number of targets, and their names. The question names no target. */
    TARGETS,
    /** Whether to create the target; answers whether the target exists, and its identity. */
    TARGET,
    /** Name, size, kind; answers the region. */
    CREATE,
    /** Name; answers whether the region exists, and the region. */
    FIND,
    /** Answers the number of regions, and each region. */
    LIST,
    /** Name, timeout in nanoseconds; answers whether the region existed. */
    DROP_REGION,
    /** Name, generation, offset, length; answers the bytes. */
    READ,
    /** Generation; answers a name. */
    REGION_NAME,
    /** Id; answers a name. */
    ENDPOINT_NAME,
    /** Name, whether to force, timeout. */
    DROP_ENDPOINT,
    /** An endpoint's name (empty for the whole target), timeout. */
    PAUSE,
    /** An endpoint's name (empty for the whole target); answers whether the target is still paused. */
    RESUME,
    /** An endpoint's name (empty for the whole target); answers why its requests wait, or nothing. */
    OBSTACLE,
    /** Answers the number of endpoints, and their names. */
    ENDPOINTS,
    /** Answers a {@link StatusAnswer}. */
    STATUS,
    /** Answers why the target is still held, or nothing. */
    RESUME_AS_OPERATOR,
    /** Whether to force, timeout. */
    DROP_TARGET,
    /** Name, size; answers whether the region exists, and the region. */
    GROW,
    /** A ring's name and generation, the reader's name, whether it starts at the tail; answers whether it is new. */
    CREATE_READER,
    /** A ring's name and generation; answers its readers, as a {@link StatusAnswer} has them. */
    READERS,
    /** A ring's name and generation, the reader's name; answers whether the reader existed. */
    DROP_READER,
    /** Answers the name of the client's grant, the name of its right, and whether it covers the target. */
    GRANT;

    public static final int MAX_QUESTION_BYTES = 4096;
    public static final int MAX_READ_BYTES = 1 << 20;

    /** The worker closes a connection that has asked nothing for this long. */
    public static final Duration IDLE = Duration.ofSeconds(60);

    @SuppressWarnings("EnumOrdinal") // A golden test pins the order.
    public Message ask(String target, long identity) {
        return new Message().put(ordinal()).put(target).put(identity);
    }

    public static Call read(Message question) throws IOException {
        return values()[question.number(0, values().length - 1)];
    }
}
