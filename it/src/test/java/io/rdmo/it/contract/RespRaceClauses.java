package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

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
import io.rdmo.testing.RespClient;
import io.rdmo.testing.Seeds;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@link RaceClauses} for Redis clients, which resend whatever a restart of the worker leaves unanswered. */
abstract class RespRaceClauses extends RespClauses {

    private static final int ROUNDS = 150;
    private static final int ROW_OFFSET = 1 << 20;

    private final Semaphore rounds = new Semaphore(0);
    private volatile boolean isOver;

    RespRaceClauses(Deployment deployment) {
        super(deployment);
    }

    @Test
    void racingRequestsAndReadsFitOneOrderAcrossRestartsOfTheWorker() throws Exception {
        Random seeds = new Random(Seeds.next("RespRaceClauses"));
        List<Future<List<Event>>> racers = IntStream.range(0, 3)
                .mapToObj(id -> meanwhile(new Racer("@-" + id, new Random(seeds.nextLong()))::race))
                .toList();
        try {
            for (boolean sync : new boolean[] {true, false}) {
                awaitRounds(racers);
                deployment.stopWorker();
                deployment.startWorker(sync);
            }
            awaitRounds(racers);
        } finally {
            isOver = true;
        }
        List<List<Event>> history = new ArrayList<>();
        for (Future<List<Event>> racer : racers) {
            history.add(resultOf(racer));
        }
        history.add(IntStream.range(0, WordModel.WORDS)
                .mapToObj(new Racer("@", seeds)::read)
                .toList());
        RaceClauses.requireOneOrder(history);
    }

    private void awaitRounds(List<Future<List<Event>>> racers) throws Exception {
        rounds.drainPermits();
        boolean haveRun = rounds.tryAcquire(ROUNDS, PATIENCE.toSeconds(), TimeUnit.SECONDS);
        for (Future<?> racer : racers) {
            if (racer.isDone()) {
                racer.get();
            }
        }
        assertThat(haveRun).as("the racers go on").isTrue();
    }

    /** The verb and the operands of a write. */
    private static List<Object> encode(Call call) {
        return switch (call) {
            case When(int word, long value, Call then) ->
                Stream.concat(encode(then).stream(), Stream.of("--if", "words", 8 * word, value))
                        .toList();
            case Add(int word, long amount) -> List.of("ADD", "words", 8 * word, amount);
            case Write(int word, long value) -> List.of("SCATTER", "words", 8 * word, word(value));
            case Append(int length) -> List.of("APPEND", "words", 0, "data", pattern(length, length));
            case WriteRow(long row) ->
                List.of("SCATTER", "data", ROW_OFFSET, word(row), "--guard", "words", 8 * WordModel.GUARD);
            case Read _ -> throw new IllegalArgumentException("a read is no write");
        };
    }

    private final class Racer {
        private final String name;
        private final Random random;
        private RespClient own = connect();

        Racer(String name, Random random) {
            this.name = name;
            this.random = random;
        }

        List<Event> race() {
            List<Event> events = new ArrayList<>();
            for (long number = 1; !isOver; number++) {
                int word = random.nextInt(WordModel.WORDS);
                events.add(read(word));
                Answer seen = events.getLast().answer();
                events.add(send(
                        number,
                        RaceClauses.choose(
                                random, word, seen instanceof Row row ? row.version() : ((Value) seen).value())));
                rounds.release();
            }
            return events;
        }

        Event read(int word) {
            long called = System.nanoTime();
            Answer answer;
            if (word == WordModel.GUARD) {
                List<?> row = (List<?>) insist(command("RDMO.ROW ~/words", 8 * word, "data", ROW_OFFSET, 8));
                long value = ByteBuffer.wrap(bytes((String) row.getLast()))
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .getLong();
                answer = new Row((Long) row.getFirst(), value);
            } else {
                answer = new Value((Long) insist(command("RDMO.COUNTER ~/words", 8 * word)));
            }
            return new Event(new Read(word), answer, called, System.nanoTime());
        }

        private Event send(long number, Call call) {
            List<Object> write = encode(call);
            Object[] operands =
                    Stream.concat(write.stream().skip(1), Stream.of("--result")).toArray();
            long called = System.nanoTime();
            List<?> result =
                    (List<?>) insist(command("RDMO." + write.getFirst() + " " + name + " " + number, operands));
            assertThat(result.get(1)).isIn("OK", "CONDITION_FAILED");
            long value = (Long) result.getLast();
            return new Event(
                    call,
                    result.get(1).equals("OK") ? new Value(value) : new ConditionFailed(value),
                    called,
                    System.nanoTime());
        }

        /** Sends the command until it gets an answer that is no error. */
        private Object insist(String command) {
            while (true) {
                try {
                    own.send(command);
                    Object answer = own.read();
                    if (!(answer instanceof String error)) {
                        return answer;
                    }
                    assertThat(error).matches("-(UNAVAILABLE|PENDING|UNKNOWN FAILED) .*");
                } catch (UncheckedIOException stopped) {
                    eventually().ignoreException(UncheckedIOException.class).untilAsserted(() -> own = connect());
                }
            }
        }
    }
}
