package io.rdmo.internal.cli;

import java.util.Locale;

/**
 * Tells a typo in a variable's name from an unrelated name. The test must be strict, because rdmo does not own the
 * prefix: Kubernetes sets {@code RDMO_PORT} and more for a Service named rdmo, and scripts use the prefix too.
 */
final class Spelling {
    private static final String PREFIX = "RDMO";

    /** A name with this many letters after the prefix is recognized despite two typos. */
    private static final int LONG_NAME = 7;

    private Spelling() {}

    /** Whether a name starts with the prefix's letters, in any order or case. RDMA's variables do not. */
    static boolean isRdmos(String name) {
        String letters = lettersOf(name);
        return letters.length() > PREFIX.length()
                && PREFIX.chars().allMatch(letter -> letters.lastIndexOf(letter, PREFIX.length() - 1) >= 0);
    }

    /** Whether an {@link #isRdmos} name differs from a known name by case, separators, a typo or a longer ending. */
    static boolean isNear(String name, String known) {
        String typed = lettersOf(name).substring(PREFIX.length());
        String meant = lettersOf(known).substring(PREFIX.length());
        if (name.startsWith(known)) {
            // DIRECTORY is DIR misremembered, but DIR2 and DIR_OLD are somebody's own.
            return name.substring(known.length()).matches("[A-Z]*\\s*");
        }
        return isWithin(typed, meant, meant.length() < LONG_NAME ? 1 : 2);
    }

    private static String lettersOf(String name) {
        StringBuilder letters = new StringBuilder();
        name.toUpperCase(Locale.ROOT).chars().filter(Character::isLetterOrDigit).forEach(letters::appendCodePoint);
        return letters.toString();
    }

    /** Limits the edit distance. A slip is a letter added, left out, changed, or swapped with the next. */
    private static boolean isWithin(String typed, String meant, int slips) {
        if (typed.isEmpty() || meant.isEmpty()) {
            return typed.length() + meant.length() <= slips;
        } else if (typed.charAt(0) == meant.charAt(0)) {
            return isWithin(typed.substring(1), meant.substring(1), slips);
        }
        boolean isSwap = typed.startsWith(meant.substring(0, 1), 1) && meant.startsWith(typed.substring(0, 1), 1);
        return slips > 0
                && (isWithin(typed.substring(1), meant, slips - 1)
                        || isWithin(typed, meant.substring(1), slips - 1)
                        || isWithin(typed.substring(1), meant.substring(1), slips - 1)
                        || (isSwap && isWithin(typed.substring(2), meant.substring(2), slips - 1)));
    }
}
