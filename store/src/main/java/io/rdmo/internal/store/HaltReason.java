package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I8;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.util.Optional;

/** Why the worker has halted: a line of UTF-8 at the end of a {@link CheckedPage}, with its length in a cell. */
public final class HaltReason {
    private final CheckedWords page;
    private final int lengthCell;
    private final int offset;

    HaltReason(CheckedWords page, int lengthCell, int offset) {
        this.page = page;
        this.lengthCell = lengthCell;
        this.offset = offset;
    }

    public void set(String text) {
        set(MemorySegment.ofArray(text.getBytes(UTF_8)));
    }

    /** Takes the text from a file of version 1, which has a u32 length and up to 1,020 bytes. */
    void setFromVersionOne(MemorySegment old, int start) {
        set(old.asSlice((long) start + Integer.BYTES, Math.clamp(old.get(I32, start), 0, 1020)));
    }

    private void set(MemorySegment text) {
        long length = Math.min(text.byteSize(), CheckedPage.BYTES - offset);
        clear();
        MemorySegment.copy(text, 0, page.bytes(), offset, length);
        page.set(lengthCell, length);
    }

    public void clear() {
        page.set(lengthCell, 0);
    }

    /** The text, with a question mark for each control character. */
    public Optional<String> get() {
        int length = Math.clamp(page.get(lengthCell), 0, CheckedPage.BYTES - offset);
        String text = new String(page.bytes().asSlice(offset, length).toArray(I8), UTF_8);
        return text.isEmpty() ? Optional.empty() : Optional.of(text.replaceAll("\\p{Cc}", "?"));
    }
}
