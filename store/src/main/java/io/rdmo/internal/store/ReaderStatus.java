package io.rdmo.internal.store;

import java.util.List;

/**
 * A named reader at one moment.
 *
 * @param position the position up to which the reader has released records
 * @param lagBytes the bytes from there to the ring's tail
 * @param isAttached whether a process has the reader open
 */
public record ReaderStatus(String name, long position, long lagBytes, boolean isAttached) {
    /** Those of a ring's readers that keep its oldest record from being reclaimed. */
    public static List<ReaderStatus> slowest(List<ReaderStatus> readers) {
        long most = readers.stream().mapToLong(ReaderStatus::lagBytes).max().orElse(0);
        return readers.stream()
                .filter(reader -> most > 0 && reader.lagBytes == most)
                .toList();
    }
}
