package io.rdmo.internal.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/**
 * Finds the commands in a client's bytes, however they are cut into reads. It keeps at most one line. Netty's {@code
 * RedisDecoder} makes two messages and two slices for each argument. In this parser's place it left pipelined pushes at
 * 1.6 to 1.8 times Redis's XADD, short of the goal of 2, where this parser gave 1.8 to 2.3.
 */
final class RespParser {
    private static final int LONGEST_NUMBER = 18;

    private final CommandBuilder builder;
    private final byte[] line = new byte[Limits.LINE_BYTES];
    private int lineLength;
    private long argumentsLeft;
    private long bulkBytesLeft;

    /** Whether the next line is the empty one that ends a bulk string. */
    private boolean isInBulk;

    RespParser(CommandBuilder builder) {
        this.builder = builder;
    }

    void parse(byte[] input, int length) {
        int at = 0;
        while (at < length && !builder.hasEnded()) {
            if (bulkBytesLeft > 0) {
                int piece = (int) Math.min(bulkBytesLeft, length - at);
                builder.append(input, at, piece);
                bulkBytesLeft -= piece;
                at += piece;
                continue;
            }
            int end = at;
            while (end < length && input[end] != '\n') {
                end++;
            }
            if (lineLength + (end - at) > line.length) {
                builder.fail("a line has more than " + line.length + " bytes");
            } else if (lineLength == 0 && end < length) {
                parseLine(input, at, end);
            } else {
                System.arraycopy(input, at, line, lineLength, end - at);
                lineLength += end - at;
                if (end < length) {
                    parseLine(line, 0, lineLength);
                    lineLength = 0;
                }
            }
            at = end + 1;
        }
    }

    /** The line ends before its line feed. */
    private void parseLine(byte[] bytes, int start, int end) {
        if (argumentsLeft == 0 && (start == end || bytes[start] != '*')) {
            builder.inline(new String(bytes, start, end - start, ISO_8859_1));
        } else if (start == end || bytes[end - 1] != '\r') {
            builder.fail("a line must end with CR LF");
        } else if (isInBulk) {
            endBulk(end - 1 - start);
        } else {
            long number = number(bytes, start + 1, end - 1);
            if (number < 0 || (argumentsLeft > 0 && bytes[start] != '$')) {
                builder.fail("a command is an array of bulk strings, each with its length");
            } else if (argumentsLeft == 0) {
                argumentsLeft = number;
                builder.begin(number);
            } else {
                bulkBytesLeft = number;
                isInBulk = true;
                builder.expect(number);
            }
        }
    }

    private void endBulk(int strayBytes) {
        if (strayBytes > 0) {
            builder.fail("a bulk string is longer than its length");
        } else {
            isInBulk = false;
            builder.endArgument(--argumentsLeft == 0);
        }
    }

    /** Returns -1 unless the bytes are the digits of a number that cannot overflow. */
    private static long number(byte[] bytes, int start, int end) {
        long number = start < end && end - start <= LONGEST_NUMBER ? 0 : -1;
        for (int at = start; at < end && number >= 0; at++) {
            int digit = bytes[at] - '0';
            number = digit >= 0 && digit <= 9 ? 10 * number + digit : -1;
        }
        return number;
    }
}
