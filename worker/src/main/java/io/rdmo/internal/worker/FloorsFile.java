package io.rdmo.internal.worker;

import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.FileCreator;
import io.rdmo.internal.store.Format;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.CRC32C;

/**
 * How far each named endpoint had run when the journal reached a given file. This record outlasts the history that it
 * sums up, and is replaced whole. It serves only a check, so a missing or damaged record counts as empty.
 *
 * <pre>
 *  0  header
 * 16  u32 CRC32C of the rest
 * 20  u32 number of the journal file
 * 24  for each endpoint: u64 id, u64 sequence
 * </pre>
 */
record FloorsFile(int journalFile, Map<Long, Long> sequences) {
    private static final Format FORMAT = new Format("list of applied sequences", "RDMOFLOR", 1);
    private static final int CRC = 16;
    private static final int JOURNAL_FILE = 20;
    private static final int ENTRIES = 24;
    private static final int ENTRY_BYTES = 16;
    private static final FloorsFile NONE = new FloorsFile(1, Map.of());

    static FloorsFile read(Path file) throws IOException {
        byte[] stored;
        try {
            stored = Files.readAllBytes(file);
            FORMAT.correct(file, MemorySegment.ofArray(stored));
        } catch (NoSuchFileException | Damage saysNothing) {
            return NONE;
        }
        ByteBuffer bytes = ByteBuffer.wrap(stored).order(ByteOrder.LITTLE_ENDIAN);
        if (stored.length < ENTRIES || bytes.getInt(CRC) != checksum(stored)) {
            return NONE;
        }
        Map<Long, Long> sequences = new HashMap<>();
        for (bytes.position(ENTRIES); bytes.remaining() >= ENTRY_BYTES; ) {
            sequences.put(bytes.getLong(), bytes.getLong());
        }
        return new FloorsFile(bytes.getInt(JOURNAL_FILE), sequences);
    }

    void write(Path file) throws IOException {
        byte[] stored = FORMAT.blank(ENTRIES + sequences.size() * ENTRY_BYTES);
        ByteBuffer bytes = ByteBuffer.wrap(stored).order(ByteOrder.LITTLE_ENDIAN);
        bytes.position(JOURNAL_FILE).putInt(journalFile);
        sequences.forEach((id, sequence) -> bytes.putLong(id).putLong(sequence));
        bytes.putInt(CRC, checksum(stored));
        FileCreator.UNFORCED.replace(file, stored);
    }

    private static int checksum(byte[] stored) {
        CRC32C crc = new CRC32C();
        crc.update(stored, JOURNAL_FILE, stored.length - JOURNAL_FILE);
        return (int) crc.getValue();
    }
}
