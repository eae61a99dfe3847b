package io.rdmo.internal.protocol;

import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Grant;
import io.rdmo.internal.link.Grant.Right;
import io.rdmo.internal.link.Message;
import java.io.IOException;
import java.time.Duration;

/**
 * What a client may ask over a control connection. A question holds the call's number, the target's name, the target's
 * identity (0 if not known yet), and then the arguments listed below. The reply is an {@link Answer}.
 */
public enum Call {
    /** Answers the number of targets, and their names. The question names no target. */
    TARGETS(Right.READ, "look"),
    /** Whether to create the target; answers whether the target exists, and its identity. */
    TARGET(Right.READ, "look"),
    /** Name, size, kind; answers the region. */
    CREATE(Right.WRITE, "create a region"),
    /** Name; answers whether the region exists, and the region. */
    FIND(Right.READ, "look"),
    /** Answers the number of regions, and each region. */
    LIST(Right.READ, "look"),
    /** Name, timeout in nanoseconds; answers whether the region existed. */
    DROP_REGION(Right.ADMIN, "drop a region"),
    /** Name, generation, offset, length; answers the bytes. */
    READ(Right.READ, "read a region"),
    /** Generation; answers a name. */
    REGION_NAME(Right.READ, "look"),
    /** Id; answers a name. */
    ENDPOINT_NAME(Right.READ, "look"),
    /** Name, whether to force, timeout. */
    DROP_ENDPOINT(Right.ADMIN, "drop an endpoint"),
    /** An endpoint's name (empty for the whole target), timeout. */
    PAUSE(Right.ADMIN, "pause requests"),
    /** An endpoint's name (empty for the whole target); answers whether the target is still paused. */
    RESUME(Right.ADMIN, "resume requests"),
    /** An endpoint's name (empty for the whole target); answers why its requests wait, or nothing. */
    OBSTACLE(Right.READ, "look"),
    /** Answers the number of endpoints, and their names. */
    ENDPOINTS(Right.READ, "look"),
    /** Answers a {@link StatusAnswer}. */
    STATUS(Right.READ, "look"),
    /** Answers why the target is still held, or nothing. */
    RESUME_AS_OPERATOR(Right.ADMIN, "resume requests"),
    /** Whether to force, timeout. */
    DROP_TARGET(Right.ADMIN, "drop everything"),
    /** Name, size; answers whether the region exists, and the region. */
    GROW(Right.WRITE, "grow a region"),
    /** A ring's name and generation, the reader's name, whether it starts at the tail; answers whether it is new. */
    CREATE_READER(Right.WRITE, "create a reader"),
    /** A ring's name and generation; answers its readers, as a {@link StatusAnswer} has them. */
    READERS(Right.READ, "look"),
    /** A ring's name and generation, the reader's name; answers whether the reader existed. */
    DROP_READER(Right.ADMIN, "drop a reader"),
    /** Answers the name of the client's grant, the name of its right, and whether it covers the target. */
    GRANT(Right.READ, "look");

    public static final int MAX_QUESTION_BYTES = 4096;

    /** A longer range is streamed, as a {@link ReadRequest}. */
    public static final int MAX_READ_BYTES = 16 << 10;

    /** The worker closes a connection that has asked nothing for this long. */
    public static final Duration IDLE = Duration.ofSeconds(60);

    private final Right needed;
    private final String action;

    Call(Right needed, String action) {
        this.needed = needed;
        this.action = action;
    }

    /** Throws unless the grant allows this call. */
    public void requireAllowed(Grant grant, String target) throws Denied {
        // These two calls tell nothing of a target that is not granted.
        if (this != TARGETS && this != GRANT) {
            grant.require(needed, target, action);
        }
    }

    /** Whether the answer may run to megabytes. */
    public boolean isListing() {
        return this == TARGETS || this == LIST || this == ENDPOINTS || this == STATUS;
    }

    @SuppressWarnings("EnumOrdinal") // A golden test pins the order.
    public Message ask(String target, long identity) {
        return new Message().put(ordinal()).put(target).put(identity);
    }

    public static Call read(Message question) throws IOException {
        return values()[question.number(0, values().length - 1)];
    }
}
