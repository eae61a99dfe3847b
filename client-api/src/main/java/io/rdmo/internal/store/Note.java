package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I8;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.memory.Atomics;
import java.lang.foreign.MemorySegment;
import java.util.Optional;

/** A line of text that the worker leaves in a shared file: a u32 length, then UTF-8. */
public final class Note {
    static final int BYTES = 1024;
    private static final int LONGEST = BYTES - Integer.BYTES;

    private final MemorySegment file;
    private final long offset;

    Note(MemorySegment file, long offset) {
        this.file = file;
        this.offset = offset;
    }

    public void set(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        int length = Math.min(bytes.length, LONGEST);
        clear();
        MemorySegment.copy(bytes, 0, file, I8, offset + Integer.BYTES, length);
        Atomics.releaseInt(file, offset, length);
    }

    public void clear() {
        Atomics.releaseInt(file, offset, 0);
    }

    /** The text, with a question mark for each control character. */
    public Optional<String> get() {
        int length = Math.clamp(Atomics.acquireInt(file, offset), 0, LONGEST);
        String text = new String(file.asSlice(offset + Integer.BYTES, length).toArray(I8), UTF_8);
        return text.isEmpty() ? Optional.empty() : Optional.of(text.replaceAll("\\p{Cc}", "?"));
    }
}
