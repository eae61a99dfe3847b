package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.entry;
import static io.rdmo.internal.harness.Call.fenced;
import static io.rdmo.internal.harness.Call.word;

import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.Fuse;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.request.AppendOperands;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/**
 * Several endpoints and an owner at work on a few tiny regions, so that slices fill, payloads overlap and pointers
 * are written over all the time. The seed decides all of it, and a {@link Referee} judges each group.
 */
final class RandomProgram {
    private static final int SIZE = 96;

    private final Random random;
    private final Rig rig;
    private final List<Initiator> initiators;
    private final Map<Long, Long> lastFlushes = new HashMap<>();
    private final int tails;
    private final int data;
    private final int[] badRegions;
    private final List<AppendOperands> pointers;
    private final List<AppendOperands> badPointers;
    private final Referee referee;

    RandomProgram(MemoryKind kind, long seed) {
        random = new Random(seed);
        rig = new Rig(kind, seed);
        tails = rig.region(SIZE);
        int stale = rig.region(SIZE);
        data = rig.replace(stale, SIZE);
        int ring = rig.region(SIZE, RegionShape.Kind.RING);
        badRegions = new int[] {stale, ring, 99};
        pointers = List.of(
                new AppendOperands(tails, 0, data, 0, SIZE),
                new AppendOperands(tails, 8, data, 40, 24),
                new AppendOperands(tails, 16, tails, 24, 72),
                new AppendOperands(tails, 32, tails, 17, 60),
                new AppendOperands(data, 88, data, 64, 32));
        badPointers = List.of(
                new AppendOperands(tails, 4, data, 0, SIZE),
                new AppendOperands(tails, 0, data, 1, SIZE),
                new AppendOperands(stale, 0, data, 0, SIZE),
                new AppendOperands(tails, 0, ring, 0, SIZE));
        initiators = Stream.generate(rig::endpoint).limit(random.nextInt(2, 5)).toList();
        referee = new Referee(rig, initiators);
    }

    Fuse fuse() {
        return rig.fuse();
    }

    void run(int actions) {
        for (int i = 0; i < actions; i++) {
            Initiator initiator = pick(initiators);
            switch (random.nextInt(20)) {
                case 0 -> rewindWhilePaused();
                case 1 -> rewindAfterFlushes();
                case 2 -> initiator.queue().setWithheld(random.nextInt(3) == 0);
                case 3, 4 -> takeAnswerIfReady(initiator);
                case 5, 6, 7, 8, 9, 10, 11 -> rig.step();
                default -> send(initiator, randomBatch());
            }
        }
        drain();
    }

    private void drain() {
        initiators.forEach(each -> each.queue().setWithheld(false));
        rig.drain();
        referee.checkDrained();
    }

    private void rewindWhilePaused() {
        if (rig.engine().isAtRest()) {
            rig.engine().setPaused(true);
            rig.drain();
            referee.setTail(pick(pointers), random.nextInt(8));
            rig.engine().setPaused(false);
        }
    }

    private void rewindAfterFlushes() {
        initiators.forEach(each -> send(each, List.of(FLUSH)));
        drain();
        pointers.forEach(pointer -> referee.setTail(pointer, random.nextInt(8)));
    }

    private void takeAnswerIfReady(Initiator initiator) {
        long flush = lastFlushes.getOrDefault(initiator.id(), 0L);
        if (initiator.applied() >= flush) {
            referee.takeAnswer(initiator, flush);
        }
    }

    private void send(Initiator initiator, List<Call> calls) {
        if (calls.contains(FLUSH)) {
            lastFlushes.put(initiator.id(), initiator.enqueued() + calls.lastIndexOf(FLUSH) + 1);
        }
        initiator.send(calls);
    }

    private List<Call> randomBatch() {
        List<Call> calls = new ArrayList<>();
        for (int left = random.nextInt(5); left > 0; left--) {
            switch (random.nextInt(12)) {
                case 0 -> calls.add(FLUSH);
                case 1 -> calls.add(fenced(randomScatter()));
                case 2 -> calls.add(fenced(append(pick(pointers), payload(random.nextInt(6)))));
                case 3, 4, 5, 6 -> calls.add(randomScatter());
                default -> {
                    AppendOperands pointer = pick(random.nextInt(30) == 0 ? badPointers : pointers);
                    int length = random.nextInt(6);
                    for (int run = random.nextInt(1, 4); run > 0; run--) {
                        calls.add(append(pointer, payload(length)));
                    }
                }
            }
        }
        return calls;
    }

    private Call randomScatter() {
        return new Call.Scatter(
                Stream.generate(this::randomEntry).limit(random.nextInt(4)).toList());
    }

    private Call.Entry randomEntry() {
        AppendOperands pointer = pick(pointers);
        return switch (random.nextInt(12)) {
            case 0 -> entry(badRegions[random.nextInt(badRegions.length)], 0, "x");
            case 1 -> entry(tails, random.nextInt(SIZE), payload(random.nextInt(4)));
            case 2, 3, 4, 5 -> entry(pointer.pointerRegion(), pointer.pointerOffset(), word(random.nextInt(12)));
            default -> entry(data, random.nextInt(SIZE), payload(random.nextInt(12)));
        };
    }

    private String payload(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return Call.text(bytes);
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
