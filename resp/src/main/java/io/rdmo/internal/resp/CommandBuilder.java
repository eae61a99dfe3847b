package io.rdmo.internal.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.Locale;
import java.util.function.Consumer;

/**
 * Builds commands from the pieces that the parser finds. A command past a limit is answered at once and its rest is
 * skipped, so the commands around it still run. The event loop alone uses it.
 */
final class CommandBuilder {
    private static final int SCRATCH_BYTES = 4096;
    private static final int SCRATCH_ARGUMENTS = 32;

    /** The length of DISCARD. A transaction's own commands are never left out, or its writes would run one by one. */
    private static final int ALWAYS_KEPT_BYTES = 7;

    private static final Command TOO_LARGE = new Command(
            RespError.rejected(
                    "TOO_LARGE", "a command has at most 12 MiB and 200,000 arguments, and a payload 8 MiB: split it"),
            false);
    private static final Command BUSY = new Command(
            RespError.unavailable("BUSY", "the commands of all clients fill their 64 MiB of memory: send it again"),
            false);

    private final Consumer<Command> commands;
    private final InputMemory memory;
    private final Access access;
    private final byte[] scratch = new byte[SCRATCH_BYTES];
    private final int[] scratchEnds = new int[SCRATCH_ARGUMENTS];

    private byte[] bytes = scratch;
    private int[] ends = scratchEnds;
    private int length;
    private int count;
    private int taken;
    private boolean isSkipping;
    private boolean hasEnded;
    private boolean isStranger = true;
    private long receivedAt;

    CommandBuilder(Consumer<Command> commands, InputMemory memory, Access access) {
        this.commands = commands;
        this.memory = memory;
        this.access = access;
    }

    /** Notes when the pieces that follow were read. */
    void setTime(long now) {
        receivedAt = now;
    }

    void begin(long arguments) {
        isStranger = isStranger && access.whyNotAdmitted() != null;
        if (arguments > Limits.ARGUMENTS) {
            skip(TOO_LARGE);
        }
    }

    /** Only a bare word is taken, and anything else ends the connection, so no line of an HTTP request runs. */
    void inline(String line) {
        String word = line.strip().toUpperCase(Locale.ROOT);
        switch (word) {
            case "" -> {}
            case "PING", "QUIT", "HELP", "RDMO.HELP" -> {
                byte[] name = (word.equals("HELP") ? "RDMO.HELP" : word).getBytes(ISO_8859_1);
                memory.take(Command.OVERHEAD_BYTES);
                commands.accept(new Command(name, new int[] {name.length}, receivedAt, Command.OVERHEAD_BYTES));
            }
            default -> fail("this is rdmo's port for Redis clients, which takes neither HTTP nor inline commands");
        }
    }

    void expect(long argumentBytes) {
        if (!isSkipping && length + argumentBytes > Limits.COMMAND_BYTES) {
            skip(TOO_LARGE);
        }
    }

    void append(byte[] input, int start, int more) {
        if (!isSkipping && length + more > bytes.length) {
            // It grows with what has come, so that a header alone takes nothing from other clients.
            int capacity = Math.max(length + more, Math.min(bytes.length + bytes.length / 2, Limits.COMMAND_BYTES));
            if (mayGrow(length + more > Limits.STRANGER_COMMAND_BYTES, capacity - bytes.length)) {
                bytes = Arrays.copyOf(bytes, capacity);
            }
        }
        if (!isSkipping) {
            System.arraycopy(input, start, bytes, length, more);
            length += more;
        }
    }

    void endArgument(boolean isLast) {
        if (!isSkipping && count == ends.length && mayGrow(true, Integer.BYTES * count)) {
            ends = Arrays.copyOf(ends, 2 * count);
        }
        if (!isSkipping) {
            ends[count++] = length;
        }
        if (isLast) {
            if (!isSkipping) {
                finish();
            }
            isSkipping = false;
        }
    }

    private boolean mayGrow(boolean isLarge, int more) {
        if (isLarge && isStranger) {
            skip(new Command(new RespError("NOAUTH a command this large must wait for the answer to AUTH"), false));
        } else if (memory.tryTake(more)) {
            taken += more;
        } else {
            skip(BUSY);
        }
        return !isSkipping;
    }

    private void finish() {
        int more = Command.OVERHEAD_BYTES + Math.min(length, SCRATCH_BYTES);
        if (count == 1 && length <= ALWAYS_KEPT_BYTES) {
            memory.take(more);
        } else if (!memory.tryTake(more)) {
            skip(BUSY);
            return;
        }
        byte[] kept = length <= SCRATCH_BYTES ? Arrays.copyOf(bytes, length) : bytes;
        Command command = new Command(kept, Arrays.copyOf(ends, count), receivedAt, taken + more);
        taken = 0;
        reset();
        commands.accept(command);
    }

    private void skip(Command answer) {
        reset();
        isSkipping = true;
        commands.accept(answer);
    }

    private void reset() {
        memory.release(taken);
        taken = 0;
        bytes = scratch;
        ends = scratchEnds;
        length = 0;
        count = 0;
    }

    /** Nothing after bytes that are not RESP can be understood, so the connection ends after the earlier answers. */
    void fail(String problem) {
        if (!hasEnded) {
            end();
            commands.accept(new Command(new RespError("ERR Protocol error: " + problem + ": see RDMO.HELP"), true));
        }
    }

    /** Ignores all further input. */
    void end() {
        hasEnded = true;
        reset();
    }

    boolean hasEnded() {
        return hasEnded;
    }
}
