package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.internal.request.BatchLayout;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;

/**
 * The file of an endpoint's {@link Counters}. Each value is a cell of {@link CheckedWords}, 16 bytes long, and values
 * that change together share a cache line.
 *
 * <pre>
 *    0  header                                                          written by
 *   16  id                                                              its creator
 *   32  stamp: a hash of its target's identity and its name             its creator
 *   48  the boot in which the writer's counters are valid               its creator, recovery
 *   64  number of the newest queue file                                 the writer
 *   80  whether a writer has it open, or died with it open              the writer
 *   96  number of the newest file that must take no more                whoever skips damage
 *  112  ticket of the latest writer if it is remote, or 0               the writer
 *  128  paused, dropped                                                 any client
 *  160  whether its name was made up, process id of the latest writer   the writer
 *  192  the tail: sequence, volume, checkpoint, end                     the writer, after each call
 *  256  told                                                            the writer
 *  272  sequence and volume that outlived any restart or copy           recovery, the worker
 *  304  which file this is: a hash of its inode, or 0 at first          its first opener, recovery
 *  320  the tail when the queue was last forced whole                   a worker that stops
 *  384  the progress: sequence, volume, refused, position               the worker, after each group
 *  448  version of the ledger                                           the worker
 *  464  generation of the ring in which it waits for room, or 0         the worker
 *  480  length of the halt reason                                       the worker
 *  512  position where history starts, volume expired                   the worker's retention
 *  544  checkpoint when all its history last expired                    the worker's retention
 *  560  two growing batches as they were forced: position, commit word  the worker
 *  624  first file of the part that wants its expired files, or 0       the writer, recovery
 *  640  whether a writer with a memo has come since a clean stop        that writer, a worker that stops, recovery
 *  656  1 + the checkpoint after which requests may be lost, or 0       recovery, export, a writer with a memo
 *  672  the ledger of an even version, 6 bytes to a checked word; at 1968 that of an odd one
 * 3264  u32 signal, rung after each group that has this endpoint
 * 3328  halt reason: why the worker has halted the endpoint             the worker
 * </pre>
 */
final class CountersLayout {
    static final int ID = 16;
    static final int STAMP = 32;
    static final int BOOT = 48;
    static final int NEWEST_FILE = 64;
    static final int OPEN = 80;
    static final int CONDEMNED_FILE = 96;
    static final int TICKET = 112;
    static final int PAUSED = 128;
    static final int DROPPED = 144;
    static final int UNNAMED = 160;
    static final int WRITER_PID = 176;
    static final int ENQUEUED_SEQUENCE = 192;
    static final int ENQUEUED_VOLUME = 208;
    static final int CHECKPOINT = 224;
    static final int END = 240;
    static final int TOLD = 256;
    static final int SURVIVING_SEQUENCE = 272;
    static final int SURVIVING_VOLUME = 288;
    static final int INODE = 304;
    static final int FORCED_SEQUENCE = 320;
    static final int FORCED_VOLUME = 336;
    static final int FORCED_CHECKPOINT = 352;
    static final int FORCED_END = 368;
    static final int APPLIED_SEQUENCE = 384;
    static final int APPLIED_VOLUME = 400;
    static final int REFUSED = 416;
    static final int APPLIED_POSITION = 432;
    static final int LEDGER_VERSION = 448;
    static final int FULL_RING = 464;
    static final int PROBLEM_LENGTH = 480;
    static final int HISTORY_START = 512;
    static final int EXPIRED_VOLUME = 528;
    static final int EXPIRED_CHECKPOINT = 544;
    static final int FORCED_COMMITS = 560;
    static final int FORCED_COMMIT_BYTES = 32;
    static final int REUSING_PART = 624;
    static final int UNFORCED_MEMO = 640;
    static final int POSSIBLE_LOSS = 656;
    static final int LEDGERS = 672;
    static final int LEDGER_SLOT_BYTES = 1296;
    static final int SIGNAL = 3264;
    static final int PROBLEM = 3328;

    static final long ALL = Long.MAX_VALUE;
    static final int LEDGER_CAPACITY = LEDGER_SLOT_BYTES / Long.BYTES * CheckedWords.PAYLOAD_BYTES;
    static final CheckedPage PAGE = new CheckedPage(
            new Format("counters file", "RDMOCNTR", 2),
            SIGNAL,
            "restore the whole target from a backup, or discard the endpoint and its backlog with rdmo endpoint drop --force");

    private CountersLayout() {}

    static void make(Path file, long id, long stamp, long boot, boolean mayHaveLostAll) throws IOException {
        PAGE.make(file, words -> {
            words.set(POSSIBLE_LOSS, mayHaveLostAll ? 1 : 0);
            words.set(ID, id);
            words.set(STAMP, stamp);
            words.set(BOOT, boot);
            words.set(SURVIVING_SEQUENCE, ALL);
            words.set(SURVIVING_VOLUME, ALL);
            words.set(CHECKPOINT, BatchLayout.NO_CHECKPOINT);
            words.set(EXPIRED_CHECKPOINT, BatchLayout.NO_CHECKPOINT);
        });
    }

    /** Version 1 had plain integers, at these offsets. */
    static void convert(MemorySegment old, CheckedWords words, long stamp, long unforcedBoot) {
        words.set(STAMP, stamp);
        words.set(ID, old.get(I64, 16));
        words.set(BOOT, old.get(I64, 24));
        // Version 1 never cleared its survivors. They count only if it was repaired after the unforced writes.
        boolean isRepaired = unforcedBoot != 0 && unforcedBoot != words.get(BOOT);
        words.set(SURVIVING_SEQUENCE, isRepaired ? old.get(I64, 32) : ALL);
        words.set(SURVIVING_VOLUME, isRepaired ? old.get(I64, 40) : ALL);
        words.set(NEWEST_FILE, old.get(I32, 64));
        words.set(OPEN, old.get(I32, 68));
        words.set(WRITER_PID, old.get(I64, 72));
        words.set(PAUSED, old.get(I32, 80));
        words.set(DROPPED, old.get(I32, 84));
        words.set(UNNAMED, old.get(I32, 88));
        words.set(CONDEMNED_FILE, old.get(I32, 92));
        words.set(TICKET, old.get(I64, 96));
        words.set(ENQUEUED_SEQUENCE, old.get(I64, 128));
        words.set(ENQUEUED_VOLUME, old.get(I64, 136));
        words.set(CHECKPOINT, old.get(I64, 144));
        words.set(END, old.get(I64, 152));
        words.set(TOLD, old.get(I64, 160));
        words.set(FORCED_SEQUENCE, old.get(I64, 192));
        words.set(FORCED_VOLUME, old.get(I64, 200));
        words.set(FORCED_CHECKPOINT, old.get(I64, 208));
        words.set(FORCED_END, old.get(I64, 216));
        words.set(APPLIED_SEQUENCE, old.get(I64, 256));
        words.set(APPLIED_VOLUME, old.get(I64, 264));
        words.set(REFUSED, old.get(I64, 272));
        words.set(APPLIED_POSITION, old.get(I64, 280));
        words.set(LEDGER_VERSION, old.get(I64, 288));
        words.set(FULL_RING, old.get(I32, 296));
        words.set(HISTORY_START, old.get(I64, 320));
        words.set(EXPIRED_VOLUME, old.get(I64, 328));
        words.set(EXPIRED_CHECKPOINT, old.get(I64, 336));
        long version = words.get(LEDGER_VERSION);
        byte[] ledger =
                old.asSlice(version % 2 == 0 ? 1024 : 2048, LEDGER_CAPACITY).toArray(I8);
        words.setBytes(ledgerOffset(version), ledger, ledger.length);
        new HaltReason(words, PROBLEM_LENGTH, PROBLEM).setFromVersionOne(old, 3072);
    }

    static int ledgerOffset(long version) {
        return LEDGERS + (int) (version & 1) * LEDGER_SLOT_BYTES;
    }
}
