package io.rdmo.internal.store;

import java.util.regex.Pattern;

/** The names of targets, regions and endpoints. Each is safe as a file name and on a terminal. */
public final class Names {
    private static final int LONGEST = 64;
    private static final Pattern VALID = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9._-]{0," + (LONGEST - 1) + "}");

    private Names() {}

    public static boolean isValid(String name) {
        return VALID.matcher(name).matches();
    }

    /** Returns the name, or throws {@link IllegalArgumentException}. */
    public static String check(String kind, String name) {
        if (!isValid(name)) {
            throw new IllegalArgumentException(quote(name) + " is not a valid " + kind + " name: use 1 to " + LONGEST
                    + " characters from A-Z a-z 0-9 . _ - and start with neither . nor -");
        }
        return name;
    }

    /** Any text, made short and safe enough for an error message. */
    public static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        text.chars().limit(LONGEST + 16).forEach(c -> {
            quoted.append(c >= ' ' && c <= '~' ? Character.toString(c) : String.format("\\u%04x", c));
        });
        return quoted.append(text.length() > LONGEST + 16 ? "...\"" : "\"").toString();
    }
}
