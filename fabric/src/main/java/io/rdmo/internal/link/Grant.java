package io.rdmo.internal.link;

import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What the holder of a token may do.
 *
 * @param name what logs and refusals call the grant; empty for the worker's own token
 * @param targets the targets' names, or null for every target
 */
public record Grant(String name, Right right, @Nullable Set<String> targets) {
    /** The grant of the worker's own token, and of whoever can write the worker's directory. */
    public static final Grant ALL = new Grant("", Right.ADMIN, null);

    /** Each right includes those before it. */
    public enum Right {
        /** Reading regions and rings, and listing them. */
        READ,
        /** Opening endpoints, creating and growing targets and regions, and exposing memory. */
        WRITE,
        /** Dropping, pausing and resuming. */
        ADMIN;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** Whether listings may show the target. */
    public boolean covers(String target) {
        return targets == null || targets.contains(target);
    }

    /** Whether this grant allows all that the other does. */
    boolean includes(Grant other) {
        return right.compareTo(other.right) >= 0
                && (targets == null || (other.targets != null && targets.containsAll(other.targets)));
    }

    /**
     * Call it before the target is looked up, so that a refusal does not tell whether the target exists.
     *
     * @param action what the client tries, such as "open an endpoint"
     * @throws Denied naming the grant's limit
     */
    public void require(Right needed, String target, String action) throws Denied {
        if (targets != null && !targets.contains(target)) {
            throw new Denied(this + " is limited to " + (targets.size() == 1 ? "target " : "targets ")
                    + Message.printable(String.join(", ", new TreeSet<>(targets)), 1024) + ", so it cannot " + action
                    + " in target " + Message.printable(target, 80) + ": use a token that is granted that target");
        } else if (right.compareTo(needed) < 0) {
            throw new Denied(this + " is limited to " + right + ", so it cannot " + action + " in target "
                    + Message.printable(target, 80) + ": use a token that is granted " + needed);
        }
    }

    @Override
    public String toString() {
        return name.isEmpty() ? "the worker's own token" : "the grant " + name;
    }
}
