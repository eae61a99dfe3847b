package io.rdmo.internal.resp;

import java.util.Locale;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** A parsed write or flush, and what has become of it. The thread that has its session uses it. */
final class Write {
    static final long NEXT_NUMBER = 0;

    private static final int FIRST_OPERAND = 3;
    private static final int ENTRY_OPERANDS = 3;

    final Command command;
    final Verb verb;
    final Name endpoint;

    /** The number that the client gave, or {@link #NEXT_NUMBER}. For a flush, the number of {@code --after}. */
    final long wanted;

    /** The index after the last operand. Each option is kept as the index of its first value, or 0 without it. */
    final int operandsEnd;

    int condition;
    int slice;
    int guard;
    private int writer;
    boolean isFenced;
    boolean asksResult;
    boolean flushes;

    /** The number under which the write is enqueued, or 0. */
    long number;

    @Nullable
    RespError error;

    Window.@Nullable Outcome outcome;

    /** Parses the options. The operands are parsed only when a write is new, so a resend needs none of its regions. */
    Write(Command command, Verb verb, Words words) {
        this.command = command;
        this.verb = verb;
        endpoint = words.name(command, 1);
        if (verb == Verb.FLUSH) {
            if (command.size() != 2
                    && !(command.size() == 4 && words.text(command, 2).equalsIgnoreCase("--after"))) {
                throw verb.misused("wrong arguments");
            }
            wanted = command.size() == 2 ? RefusalLog.UNSEEN : command.number(3, "--after", 0, Long.MAX_VALUE);
            operandsEnd = command.size();
            flushes = true;
            return;
        }
        wanted = command.is(2, '*') ? NEXT_NUMBER : command.number(2, "a write's number", 1, Long.MAX_VALUE - 1);
        operandsEnd = findOperandsEnd();
        for (int index = operandsEnd; index < command.size(); ) {
            index = parseOption(words.text(command, index), index + 1);
        }
    }

    private int findOperandsEnd() {
        return switch (verb) {
            case PUSH -> FIRST_OPERAND + 2;
            case ADD -> FIRST_OPERAND + 3;
            case APPEND -> FIRST_OPERAND + 4;
            default -> {
                int end = FIRST_OPERAND;
                while (end < command.size() && !command.isOption(end)) {
                    end += ENTRY_OPERANDS;
                }
                if (end > command.size()) {
                    throw verb.misused("an entry lacks its offset or its payload");
                }
                yield end;
            }
        };
    }

    /** Returns the index after the option's values. */
    private int parseOption(String option, int values) {
        int count = 0;
        boolean isRepeated = false;
        switch (option.toLowerCase(Locale.ROOT)) {
            case "--fence" -> isFenced = true;
            case "--result" -> asksResult = true;
            case "--flush" -> flushes = true;
            case "--if" -> {
                isRepeated = condition != 0;
                condition = values;
                count = 3;
            }
            case "--writer" -> {
                isRepeated = writer != 0;
                writer = values;
                count = 1;
            }
            case String known
            when known.equals("--slice") && verb == Verb.APPEND -> {
                isRepeated = slice != 0;
                slice = values;
                count = 2;
            }
            case String known
            when known.equals("--guard") && verb == Verb.SCATTER -> {
                isRepeated = guard != 0;
                guard = values;
                count = 2;
            }
            default -> throw verb.misused(RespError.quote(option) + " is not one of its options in RDMO.HELP");
        }
        if (isRepeated || values + count > command.size()) {
            throw RespError.syntax(
                    option + (isRepeated ? " may be given only once" : " lacks a value") + ": see RDMO.HELP");
        }
        return values + count;
    }

    boolean isFlush() {
        return verb == Verb.FLUSH;
    }

    boolean isNumbered() {
        return !isFlush() && wanted != NEXT_NUMBER;
    }

    int bytes() {
        return command.start(command.size());
    }

    /** A hash of all that makes this request what it is. A resend may order its options otherwise, and flush or not. */
    @SuppressWarnings("EnumOrdinal") // A golden-bytes test pins the ordinals.
    long fingerprint(CRC32C first, CRC32 second) {
        first.reset();
        second.reset();
        long shape = Window.mix(verb.ordinal(), (isFenced ? 0x100 : 0) | (asksResult ? 0x200 : 0));
        shape = digest(shape, FIRST_OPERAND, operandsEnd - FIRST_OPERAND, first, second);
        if ((condition | slice | guard | writer) != 0) {
            shape = digest(shape, condition, 3, first, second);
            shape = digest(shape, slice + guard, 2, first, second);
            shape = digest(shape, writer, 1, first, second);
        }
        // Two polynomials make a check of 64 bits, and the processor computes both.
        return Window.mix(shape, (first.getValue() << Integer.SIZE) | second.getValue());
    }

    private long digest(long shape, int from, int count, CRC32C first, CRC32 second) {
        if (from == 0) {
            return Window.mix(shape, -1);
        }
        int start = command.start(from);
        int length = command.start(from + count) - start;
        first.update(command.bytes(), start, length);
        second.update(command.bytes(), start, length);
        long mixed = shape;
        for (int index = from; index < from + count; index++) {
            mixed = Window.mix(mixed, command.length(index));
        }
        return mixed;
    }
}
