package io.rdmo.internal.history;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Something that happened between requests.
 *
 * @param endpoint null if the notice concerns the whole target
 * @param detail any text, not yet safe for a terminal or a page
 * @param gap null unless the notice reports a gap
 */
public record Notice(
        Kind kind,
        long timeMillis,
        @Nullable String endpoint,
        String detail,
        @Nullable LocatedGap gap) {
    public enum Kind {
        RESTART,
        HALT,
        PAUSE,
        RESUME,
        GROW,
        GAP;

        public String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    static Notice of(LocatedGap gap, long timeMillis) {
        return new Notice(Kind.GAP, timeMillis, gap.endpoint(), gap.toString(), gap);
    }
}
