package io.rdmo.internal.link;

import java.nio.ByteBuffer;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;

/**
 * Encrypts and decrypts one TLS record of a socket's direct buffer, in whichever way the JDK is faster.
 *
 * <p>The JDK's AES-GCM takes a direct buffer in small pieces, and an array whole. So a record that is copied to an array
 * goes a third faster or more, but only once the optimizing compiler has put the processor's instructions in. The small
 * pieces bring that about twenty times sooner, so a process starts with them.
 */
final class RecordCipher {
    private static final long WARM_UP_BYTES = 64 << 20;
    private static final AtomicLong WARMED_BYTES = new AtomicLong();
    private static final BlockingQueue<ByteBuffer> SPARE_ARRAYS = new ArrayBlockingQueue<>(32);

    private RecordCipher() {}

    static SSLEngineResult wrap(SSLEngine engine, ByteBuffer[] sources, int offset, int length, ByteBuffer records)
            throws SSLException {
        if (!paysToCopy(records)) {
            return counted(engine.wrap(sources, offset, length, records));
        }
        ByteBuffer array = takeArray();
        SSLEngineResult result = engine.wrap(sources, offset, length, array);
        records.put(array.flip());
        var _ = SPARE_ARRAYS.offer(array);
        return result;
    }

    /** The next {@code recordBytes} of {@code records} are one record. */
    static SSLEngineResult unwrap(SSLEngine engine, ByteBuffer records, int recordBytes, ByteBuffer into)
            throws SSLException {
        if (!paysToCopy(records)) {
            return counted(engine.unwrap(records, into));
        }
        ByteBuffer array = takeArray().put(0, records, records.position(), recordBytes);
        SSLEngineResult result = engine.unwrap(array.limit(recordBytes), into);
        records.position(records.position() + result.bytesConsumed());
        var _ = SPARE_ARRAYS.offer(array);
        return result;
    }

    private static boolean paysToCopy(ByteBuffer records) {
        return records.isDirect() && WARMED_BYTES.get() > WARM_UP_BYTES;
    }

    private static SSLEngineResult counted(SSLEngineResult result) {
        WARMED_BYTES.addAndGet(result.bytesConsumed());
        return result;
    }

    private static ByteBuffer takeArray() {
        ByteBuffer spare = SPARE_ARRAYS.poll();
        return spare == null ? ByteBuffer.allocate(RecordBuffers.RECORD_BYTES) : spare.clear();
    }
}
