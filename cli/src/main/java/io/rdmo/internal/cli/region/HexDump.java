package io.rdmo.internal.cli.region;

import java.util.Arrays;
import java.util.HexFormat;

/** Bytes in the layout of {@code hexdump -C}: a star stands for rows that repeat the one above. */
final class HexDump {
    private static final int ROW_BYTES = 16;
    private static final HexFormat HEX = HexFormat.of();

    private final long end;
    private long offset;
    private byte[] above = new byte[0];
    private boolean repeating;

    HexDump(long offset, long end) {
        this.offset = offset;
        this.end = end;
    }

    /** The lines for the next bytes. Only the last call may bring part of a row. */
    String next(byte[] bytes, int length) {
        StringBuilder lines = new StringBuilder();
        for (int from = 0; from < length; from += ROW_BYTES) {
            int to = Math.min(length, from + ROW_BYTES);
            boolean repeats = Arrays.equals(bytes, from, to, above, 0, above.length);
            if (!repeats) {
                above = Arrays.copyOfRange(bytes, from, to);
                appendRow(lines, above);
            } else if (!repeating) {
                lines.append("*\n");
            }
            repeating = repeats;
            offset += to - from;
        }
        return (offset == end ? lines.append(label()).append('\n') : lines).toString();
    }

    private void appendRow(StringBuilder lines, byte[] row) {
        lines.append(label());
        for (int i = 0; i < ROW_BYTES; i++) {
            lines.append(i % 8 == 0 ? "  " : " ").append(i < row.length ? HEX.toHexDigits(row[i]) : "  ");
        }
        lines.append("  |");
        for (byte b : row) {
            lines.append(b >= ' ' && b <= '~' ? (char) b : '.');
        }
        lines.append("|\n");
    }

    private String label() {
        return HEX.toHexDigits(offset, Math.max(8, Long.toHexString(end).length()));
    }
}
