package io.rdmo.internal.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A connection's recent words, so that a name that comes again is neither copied nor parsed again. */
final class Words {
    private static final int SLOTS = 64;

    /** Longer than any command, option or {@code TARGET/NAME}. A longer word is cut here, and stays invalid. */
    private static final int LONGEST = 160;

    private static final class Word {
        final byte[] bytes;
        final String text;
        final @Nullable Verb verb;

        @Nullable
        Name name;

        Word(byte[] bytes) {
            this.bytes = bytes;
            text = new String(bytes, ISO_8859_1);
            verb = Verb.named(text);
        }
    }

    private final @Nullable Word[] recent = new Word[SLOTS];

    String text(Command command, int index) {
        return word(command, index).text;
    }

    @Nullable
    Verb verb(Command command) {
        return word(command, 0).verb;
    }

    Name name(Command command, int index) {
        Word word = word(command, index);
        if (word.name == null) {
            word.name = Name.parse(word.text);
        }
        return word.name;
    }

    private Word word(Command command, int index) {
        byte[] bytes = command.bytes();
        int start = command.start(index);
        int end = start + Math.min(command.length(index), LONGEST);
        int hash = 0;
        for (int at = start; at < end; at++) {
            hash = 31 * hash + bytes[at];
        }
        int slot = (hash ^ (hash >>> 11)) & (SLOTS - 1);
        Word word = recent[slot];
        if (word == null || !Arrays.equals(word.bytes, 0, word.bytes.length, bytes, start, end)) {
            word = new Word(Arrays.copyOfRange(bytes, start, end));
            recent[slot] = word;
        }
        return word;
    }
}
