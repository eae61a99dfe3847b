package io.rdmo.it.contract;

import static io.rdmo.it.contract.WordModel.COUNTER;
import static io.rdmo.it.contract.WordModel.GUARD;
import static io.rdmo.it.contract.WordModel.LOCK;
import static io.rdmo.it.contract.WordModel.POINTER;
import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.Requests;
import io.rdmo.Result;
import io.rdmo.Scatter;
import io.rdmo.it.contract.Linearizability.Event;
import io.rdmo.it.contract.WordModel.Add;
import io.rdmo.it.contract.WordModel.Answer;
import io.rdmo.it.contract.WordModel.Append;
import io.rdmo.it.contract.WordModel.Call;
import io.rdmo.it.contract.WordModel.ConditionFailed;
import io.rdmo.it.contract.WordModel.Read;
import io.rdmo.it.contract.WordModel.Row;
import io.rdmo.it.contract.WordModel.Value;
import io.rdmo.it.contract.WordModel.When;
import io.rdmo.it.contract.WordModel.Write;
import io.rdmo.it.contract.WordModel.WriteRow;
import io.rdmo.testing.Seeds;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Requests that race are linearizable: each takes effect at one moment between its call and its result. */
abstract class RaceClauses extends Clauses {
    private static final int ROUNDS = 300;
    private static final int DEEPEST_PIPELINE = 4;
    private static final int ROW_OFFSET = 1 << 20;
    private static final int ROW_WORDS = 16;

    private final Random seeds = new Random(Seeds.next("RaceClauses"));
    private final Semaphore rounds = new Semaphore(0);
    private final List<Future<List<Event>>> racers = new ArrayList<>();
    private volatile boolean isOver;

    RaceClauses(Deployment deployment) {
        super(deployment);
    }

    @AfterEach
    void endTheRace() {
        isOver = true;
    }

    @Test
    void racingRequestsAndReadsFitOneOrder() throws Exception {
        startRacers(words);
        awaitRounds();

        requireLinearizable();
    }

    @Test
    void theyFitOneOrderAcrossRestartsOfTheWorker() throws Exception {
        startRacers(ownedWords);
        for (boolean sync : new boolean[] {true, false}) {
            awaitRounds();
            deployment.stopWorker();
            deployment.startWorker(sync);
        }
        awaitRounds();

        requireLinearizable();
    }

    private void startRacers(Region wordsToRead) {
        Endpoint shared = newSharedEndpoint();
        start(new Racer(out, wordsToRead, 1));
        start(new Racer(newEndpoint().pipelineAtRiskOfLoss(), ownedWords, DEEPEST_PIPELINE));
        start(new Racer(shared, ownedWords, 1));
        start(new Racer(shared, ownedWords, DEEPEST_PIPELINE));
    }

    private void start(Racer racer) {
        racers.add(meanwhile(racer::race));
    }

    private void awaitRounds() throws Exception {
        rounds.drainPermits();
        boolean haveRun = rounds.tryAcquire(ROUNDS, PATIENCE.toSeconds(), TimeUnit.SECONDS);
        for (Future<?> racer : racers) {
            if (racer.isDone()) {
                racer.get();
            }
        }
        assertThat(haveRun).as("the racers go on").isTrue();
    }

    private void requireLinearizable() throws Exception {
        isOver = true;
        List<List<Event>> history = new ArrayList<>();
        for (Future<List<Event>> racer : racers) {
            history.add(resultOf(racer));
        }
        history.add(IntStream.range(0, WordModel.WORDS)
                .mapToObj(word -> read(ownedWords, word))
                .toList());

        requireOneOrder(history);
        List<Event> all = history.stream().flatMap(List::stream).toList();
        all.forEach(this::requirePayload);
        assertThat(all.stream()
                        .filter(event -> event.call() instanceof When)
                        .map(event -> List.of(
                                ((When) event.call()).then().getClass(),
                                event.answer().getClass()))
                        .distinct())
                .as("each of four conditional ops has both won and lost")
                .hasSize(8);
    }

    /** A group's words become visible in any order, so each check has all the requests, and the reads of one word. */
    static void requireOneOrder(List<List<Event>> history) {
        for (int word = 0; word < WordModel.WORDS; word++) {
            Read kept = new Read(word);
            assertThat(Linearizability.violation(history.stream()
                            .map(events -> events.stream()
                                    .filter(event -> !(event.call() instanceof Read read) || read.equals(kept))
                                    .toList())
                            .toList()))
                    .isEmpty();
        }
    }

    private void requirePayload(Event event) {
        if (event.call() instanceof When when
                && when.then() instanceof Append(int length)
                && event.answer() instanceof Value(long offset)) {
            assertSameBytes(ownedTail.bytes().asSlice(offset, length), pattern(length, length));
        }
    }

    private static long offset(int word) {
        return (long) word * Long.BYTES;
    }

    private Event read(Region from, int word) {
        long called = System.nanoTime();
        Answer answer = word == GUARD ? readRow() : new Value(from.counter(offset(word)));
        return new Event(new Read(word), answer, called, System.nanoTime());
    }

    private Row readRow() {
        long[] row = new long[ROW_WORDS];
        long version =
                ownedWords.guard(offset(GUARD)).read(ownedData, ROW_OFFSET, MemorySegment.ofArray(row), PATIENCE);
        assertThat(row).containsOnly(row[0]);
        return new Row(version, row[0]);
    }

    private Result send(Requests to, Call call) {
        return switch (call) {
            case When(int word, long expected, Write(int written, long value))
            when word == written -> to.compareAndSwap(words, offset(word), expected, value);
            case When(int word, long version, WriteRow(long row)) when word == GUARD -> to.update(row(row), version);
            case When(int word, long value, Call then) -> send(to.when(words, offset(word), value), then);
            case Add(int word, long amount) -> to.withResult().add(words, offset(word), amount);
            case Append(int length) -> to.withResult().append(tail.slice(0, ROW_OFFSET), pattern(length, length));
            case WriteRow(long row) -> to.withResult().scatter(row(row));
            case Write _, Read _ -> throw new IllegalArgumentException("no racer sends " + call);
        };
    }

    private Scatter row(long value) {
        long[] row = new long[ROW_WORDS];
        Arrays.fill(row, value);
        return new Scatter().guard(words.guard(offset(GUARD))).put(data, ROW_OFFSET, MemorySegment.ofArray(row));
    }

    /** A request that depends on what a racer has seen in that word. */
    static Call choose(Random random, int word, long seen) {
        return switch (random.nextInt(8)) {
            case 0 -> new Add(COUNTER, 1);
            case 1 -> new WriteRow(random.nextLong());
            case 2 -> new When(word, seen, new Add(random.nextBoolean() ? COUNTER : LOCK, random.nextInt(1, 4)));
            case 3 -> new When(word, seen, new Append(random.nextInt(1, 9)));
            default ->
                switch (word) {
                    case GUARD -> new When(word, seen, new WriteRow(random.nextLong()));
                    case POINTER -> new When(word, seen, new Append(random.nextInt(1, 9)));
                    // Few values, so that a word often returns to one that a racer has seen.
                    default -> new When(word, seen, new Write(word, random.nextInt(4)));
                };
        };
    }

    /** One thread. In each round it reads a word, sends requests that depend on it, and awaits their results. */
    private final class Racer {
        private record Sent(Call call, long calledNanos, Result result) {}

        private final Random random = new Random(seeds.nextLong());
        private final List<Event> events = new ArrayList<>();
        private final Endpoint endpoint;
        private final Region wordsToRead;
        private final int depth;

        Racer(Endpoint endpoint, Region wordsToRead, int depth) {
            this.endpoint = endpoint;
            this.wordsToRead = wordsToRead;
            this.depth = depth;
        }

        List<Event> race() {
            while (!isOver) {
                int word = random.nextInt(WordModel.WORDS);
                events.add(read(wordsToRead, word));
                long seen = events.getLast().answer() instanceof Row row
                        ? row.version()
                        : ((Value) events.getLast().answer()).value();
                List<Sent> pipeline = new ArrayList<>();
                for (int left = 1 + random.nextInt(depth); left > 0; left--) {
                    Call call = choose(random, word, seen);
                    pipeline.add(new Sent(call, System.nanoTime(), send(endpoint, call)));
                }
                pipeline.forEach(this::await);
                rounds.release();
            }
            return events;
        }

        private void await(Sent sent) {
            Result result = sent.result.await(PATIENCE);
            long returned = System.nanoTime();
            Answer answer = result.wordValue().isPresent()
                    ? new ConditionFailed(result.wordValue().getAsLong())
                    : new Value(result.value());
            events.add(new Event(sent.call, answer, sent.calledNanos, returned));
        }
    }
}
