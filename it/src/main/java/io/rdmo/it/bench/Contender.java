package io.rdmo.it.bench;

import java.io.IOException;
import java.nio.file.Path;

/** A system that is measured. */
enum Contender {
    RDMO("rdmo"),
    /** rdmo's plain case, as the yardstick of another. */
    RDMO_APPEND_64("rdmo-append-64"),
    UCX("ucx"),
    CHRONICLE("chronicle"),
    LIMIT("limit");

    final String label;

    Contender(String label) {
        this.label = label;
    }

    /** Sets the system up in this process, to write that many bytes of payload a round. */
    Trial open(Case measured, Path directory, long bytes) throws IOException {
        int records = Math.toIntExact(bytes / measured.recordBytes);
        return switch (this) {
            case RDMO -> measured == Case.IDLE ? new IdleTrial(directory) : new RdmoTrial(measured, directory, bytes);
            case RDMO_APPEND_64 -> new RdmoTrial(Case.APPEND_64, directory, bytes);
            case UCX -> new UcxTrial(measured.recordBytes, bytes);
            case LIMIT -> new LimitTrial(directory, measured.recordBytes, records);
            case CHRONICLE ->
                measured == Case.ROUNDTRIP
                        ? new ChronicleRoundtrip(directory, measured.recordBytes, bytes)
                        : new ChronicleAppends(directory, measured.recordBytes, records);
        };
    }
}
