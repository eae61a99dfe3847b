package io.rdmo.internal.gateway;

import static io.rdmo.it.fuzz.FuzzTarget.require;

import io.rdmo.Status;
import io.rdmo.internal.backend.LockedQueue;
import io.rdmo.internal.link.ForgedFrame;
import io.rdmo.internal.protocol.BatchFrames;
import io.rdmo.internal.remote.HeardResults;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.request.ResultTable;
import io.rdmo.internal.request.ResultTable.Answer;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.ResultFile;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.it.fuzz.FuzzTarget;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * An input is a byte that picks a kind, and a body: a CLAIMS frame for the worker or for a writer, an ANSWERS frame, or
 * damage to a results file. Damage is three bytes for each change: a part of the file, an offset in it and a mask.
 */
public final class ResultsFuzz implements FuzzTarget {
    private static final int TO_WORKER = 0;
    private static final int TO_NEW_WRITER = 1;
    private static final int TO_RETURNING_WRITER = 2;
    private static final int ANSWERS = 3;
    private static final int DAMAGE = 4;

    /** Where the header, the claims, the answers and the refusals start. Part 127 cuts the file instead. */
    private static final int[] PARTS = {0, 64, 131_136, 393_280};

    // Request 1 has slot 0 and was applied. Request 2 has slot 1, and its refusal stands.
    private static final Answer APPLIED = new Answer(41, 0, null);
    private static final Answer REFUSED = new Answer(0, 5, Refusal.conditionFailed(1, 8, 3, 4));

    private final HeardResults heard = new HeardResults();
    private final LockedQueue remoteWriter;
    private final EndpointStore damaged;
    private final Counters counters;
    private final byte[] soundFile;
    private final byte[] soundAnswers = new byte[72];

    public ResultsFuzz(Path scratch) throws IOException {
        TargetStore target = Directory.open(scratch).target("t");
        remoteWriter = LockedQueue.open(target.endpoint("remote"), false, "1@host", 1, false);
        damaged = target.endpoint("damaged");
        damaged.lockAsWriter(false).close();
        counters = damaged.counters();
        Progress progress = new Progress();
        progress.ledger.addRefusedResult(2, REFUSED.op(), Status.CONDITION_FAILED);
        progress.ledgerChanged = true;
        counters.settle(progress);
        try (ResultFile file = ResultFile.create(damaged)) {
            ResultTable table = file.table();
            table.claim(0, 1);
            table.claim(1, 2);
            table.applied(0, 1, APPLIED.value());
            table.refused(1, 2, REFUSED.op(), REFUSED.refusal());
            table.copyAnswerTo(0, MemorySegment.ofArray(soundAnswers), 4);
            soundAnswers[20] = 1;
            table.copyAnswerTo(1, MemorySegment.ofArray(soundAnswers), 24);
        }
        soundFile = Files.readAllBytes(damaged.results());
    }

    @Override
    public List<byte[]> seeds() {
        ByteBuffer claims = ByteBuffer.allocate(24).order(ByteOrder.LITTLE_ENDIAN);
        claims.putInt(ResultTable.SLOTS - 1).putLong(1).putInt(0).putLong(ResultTable.FREE);
        return List.of(
                input(TO_WORKER, claims.array()),
                input(TO_NEW_WRITER, claims.array()),
                input(TO_RETURNING_WRITER, claims.array()),
                input(ANSWERS, soundAnswers),
                input(DAMAGE, new byte[] {1, 8, 2, 2, 0, 1}));
    }

    private static byte[] input(int kind, byte[] body) {
        return ByteBuffer.allocate(1 + body.length).put((byte) kind).put(body).array();
    }

    @Override
    public String run(byte[] input) throws IOException {
        if (input.length == 0) {
            return "short";
        }
        int kind = Math.floorMod(input[0], DAMAGE + 1);
        byte[] body = Arrays.copyOfRange(input, 1, input.length);
        if (kind == DAMAGE) {
            return inherit(damage(body));
        }
        try (ForgedFrame frame = new ForgedFrame(kind == ANSWERS ? BatchFrames.ANSWERS : BatchFrames.CLAIMS, body)) {
            if (kind == TO_WORKER) {
                new ResultRelay(null, 1).storeClaims(frame.receive(), remoteWriter);
                return "claimed";
            }
            requireNoWrongAnswer(heard.hear(frame.receive(), kind == TO_RETURNING_WRITER));
            return "heard";
        } catch (ProtocolException e) {
            return "refused";
        }
    }

    private byte[] damage(byte[] changes) {
        byte[] bytes = soundFile.clone();
        int length = bytes.length;
        for (int at = 0; at + 2 < changes.length; at += 3) {
            int part = changes[at] & 0x7F;
            if (part < 0x7F) {
                bytes[PARTS[part % PARTS.length] + (changes[at + 1] & 63)] ^= changes[at + 2];
            } else {
                length = (changes[at + 1] & 0xFF) << (changes[at + 2] & 7);
            }
        }
        return Arrays.copyOf(bytes, length);
    }

    private String inherit(byte[] bytes) throws IOException {
        Files.write(damaged.results(), bytes);
        // A claim that has become zero, or by chance another request's, reads as a result that was collected.
        boolean seemsCollected;
        try (ResultFile before = ResultFile.open(damaged)) {
            long claim = before == null ? 2 : before.table().claimOf(1, 2);
            seemsCollected = claim != 2 && claim != ResultTable.DAMAGED;
        } catch (IOException e) {
            require(e.getMessage().contains(damaged.results().toString()), "an error names the file, unlike " + e);
            return "refused";
        }
        try (ResultFile file = ResultFile.inherit(damaged, counters, 2)) {
            requireNoWrongAnswer(file.table());
            require(
                    seemsCollected
                            || IntStream.range(0, 8)
                                    .anyMatch(slot -> file.table().claimOf(slot, 2) == 2),
                    "a standing refusal keeps a claim");
            return "inherited";
        }
    }

    private static void requireNoWrongAnswer(ResultTable table) {
        require(table.answer(0, 1) == null || APPLIED.equals(table.answer(0, 1)), "a value is right or lost");
        require(table.answer(1, 2) == null || REFUSED.equals(table.answer(1, 2)), "a refusal is right or lost");
    }
}
