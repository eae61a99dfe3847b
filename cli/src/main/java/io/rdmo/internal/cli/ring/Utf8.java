package io.rdmo.internal.cli.ring;

/** Reads UTF-8 where it lies, among bytes that need not be text. */
final class Utf8 {
    static final int INVALID = -1;

    private Utf8() {}

    static boolean isText(byte[] bytes) {
        for (int at = 0; at < bytes.length; ) {
            int character = characterAt(bytes, at);
            if (character == INVALID) {
                return false;
            }
            at += width(character);
        }
        return true;
    }

    /** The code point whose UTF-8 starts there, or {@link #INVALID}. */
    static int characterAt(byte[] bytes, int at) {
        if (bytes[at] >= 0) {
            return bytes[at];
        }
        int width = Integer.numberOfLeadingZeros(~bytes[at] << 24);
        if (width < 2 || width > 4 || width > bytes.length - at) {
            return INVALID;
        }
        int character = bytes[at] & (0x7F >> width);
        for (int i = 1; i < width; i++) {
            if ((bytes[at + i] & 0xC0) != 0x80) {
                return INVALID;
            }
            character = character << 6 | (bytes[at + i] & 0x3F);
        }
        boolean isSurrogate = character >= Character.MIN_SURROGATE && character <= Character.MAX_SURROGATE;
        return width(character) == width && character <= Character.MAX_CODE_POINT && !isSurrogate ? character : INVALID;
    }

    /** Its bytes in UTF-8; 1 for {@link #INVALID}. */
    static int width(int character) {
        return character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x1_0000 ? 3 : 4;
    }
}
