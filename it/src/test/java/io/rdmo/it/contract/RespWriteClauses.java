package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.RingReader;
import io.rdmo.Status;
import io.rdmo.testing.RespClient;
import io.rdmo.testing.Seeds;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The clauses on ops, order, refusals, conditions, results, large payloads, growth and restarts, for a Redis client. */
abstract class RespWriteClauses extends RespClauses {
    RespWriteClauses(Deployment deployment) {
        super(deployment);
    }

    @Test
    void eachOpHasItsEffectAndItsResult() {
        write("ADD", "words 8", Long.MAX_VALUE);
        write("APPEND", "words 0 data", "");
        write("APPEND", "words 0 data a\r\n");
        assertThat(call("RDMO.ADD @ 4 words 8 1 --result")).isEqualTo(List.of(4L, "OK", Long.MAX_VALUE));
        assertThat(call("RDMO.APPEND @ 5 words 0 data --fence --result")).isEqualTo(List.of(5L, "OK", 3L));
        assertThat(call("RDMO.SCATTER @ 6 data 101 aaaa data 102 bb data 100 --c --guard words 16 --result"))
                .isEqualTo(List.of(6L, "OK", 2L));
        Object position = ((List<?>) call("RDMO.PUSH @ 7 ring opened --result")).get(2);

        assertThat(call("RDMO.COUNTER ~/words 8")).isEqualTo(Long.MIN_VALUE);
        assertThat(appended()).isEqualTo("a\r\n--fence");
        assertThat(call("RDMO.ROW ~/words 16 data 100 6")).isEqualTo(List.of(2L, "--cba\0"));
        try (RingReader reader = ownedRing.reader()) {
            assertThat(reader.next()).isTrue();
            assertThat(List.of(reader.position(), reader.endpoint(), text(reader.payload())))
                    .isEqualTo(List.of(position, endpoint, "opened"));
        }
    }

    @Test
    void whatTheServerCanSeeToBeWrongIsRejectedAndTakesNoNumber() {
        assertRejects(Status.UNKNOWN_REGION, "RDMO.ADD @ 1 nowhere 0 1");
        assertRejects(Status.OUT_OF_BOUNDS, "RDMO.SCATTER @ 1 data 0 a data", data.size() - 1, "xx");
        assertRejects(Status.MISALIGNED, "RDMO.ADD @ 1 words 0 1 --if words 4 0");
        assertRejects(Status.WRONG_KIND, "RDMO.PUSH @ 1 data x");
        assertRejects(Status.WRONG_KIND, "RDMO.SCATTER @ 1 ring 512 x");
        assertRejects(Status.OVERLAPS_POINTER, "RDMO.SCATTER @ 1 words 9 x --guard words 8");
        assertRejects(Status.TOO_LARGE, "RDMO.PUSH @ 1 ring", new byte[(int) ring.size()]);
        assertThat(write("APPEND", "words 0 data first --flush")).isOne();
        assertThat(appended()).isEqualTo("first");
    }

    @Test
    void everyOpRunsOnAConditionThatHoldsAndIsRefusedWholeOnOneThatFails() {
        write("ADD", "words 8 7");
        for (int expected : List.of(6, 7)) {
            long first = write("APPEND", "words 0 data ab --if words 8", expected);
            write("SCATTER", "data 100 row --guard words 24 --if words 8", expected);
            write("PUSH", "ring record --if words 8", expected);
            write("ADD", "words 16 1 --if words 8", expected);
            write("ADD", "words 32 1 --fence");
            if (expected == 6) {
                assertFlushRefuses(first, Status.CONDITION_FAILED, 5);
            }
        }
        flush();
        assertThat(ownedWords.bytes().asSlice(0, 40).toArray(ValueLayout.JAVA_LONG))
                .containsExactly(2, 7, 1, 2, 1);
    }

    @Test
    void aRandomProgramWithResendsEndsAsItDoesOnAByteArray() {
        Random random = new Random(Seeds.next("the contract's random program over RESP"));
        ByteBuffer model = ByteBuffer.allocate(256).order(ByteOrder.LITTLE_ENDIAN);
        RespClient other = connect();
        long number = 0;
        for (int round = 0; round < 60; round++) {
            StringBuilder pipeline = new StringBuilder();
            List<Object> expected = new ArrayList<>();
            long firstRefused = 0;
            int refusals = 0;
            for (int left = random.nextInt(1, 20); left > 0; left--) {
                boolean isFenced = random.nextInt(8) == 0;
                boolean runs = !isFenced || refusals == 0;
                int word = 8 * random.nextInt(3);
                long value = model.getLong(word);
                byte[] payload = pattern(random.nextLong(), random.nextInt(20));
                List<Object> operands = new ArrayList<>(List.of(++number, "words"));
                String op = List.of("ADD", "SCATTER", "APPEND").get(random.nextInt(3));
                switch (op) {
                    case "ADD" -> {
                        int more = random.nextInt(-4, 9);
                        operands.addAll(List.of(word, more));
                        model.putLong(word, runs ? value + more : value);
                    }
                    case "SCATTER" -> {
                        int to = random.nextInt(64);
                        operands.addAll(List.of(word, word(to), "words", 100, payload));
                        if (runs) {
                            model.putLong(word, to).put(100, payload);
                        }
                    }
                    default -> {
                        operands.addAll(List.of(word, "words", payload, "--slice", 64, 64));
                        runs &= value >= 0 && value <= 64 - payload.length;
                        if (runs) {
                            model.put(64 + (int) value, payload).putLong(word, value + payload.length);
                        }
                    }
                }
                operands.addAll(isFenced ? List.of("--fence") : List.of());
                pipeline.append(RespClient.command(expand("RDMO." + op + " @"), operands.toArray()));
                expected.add(number);
                firstRefused = !runs && refusals++ == 0 ? number : firstRefused;
            }
            for (RespClient sender : random.nextBoolean() ? List.of(client) : List.of(other, client)) {
                sender.send(pipeline.toString());
                assertThat(sender.read(expected.size())).isEqualTo(expected);
                if (refusals == 0) {
                    flush();
                } else {
                    assertFlushRefuses(firstRefused, Status.REGION_FULL, refusals);
                }
            }
            assertThat(call("RDMO.READ ~/words 0 256")).isEqualTo(new String(model.array(), ISO_8859_1));
        }
    }

    @Test
    void connectionsThatRaceOnOneEndpointGetDistinctNumbersAndTickets() throws Exception {
        List<Future<List<?>>> takers = new ArrayList<>();
        for (int taker = 0; taker < 4; taker++) {
            RespClient own = connect();
            String take = expand("RDMO.ADD @ * words 8 1 --result" + (taker % 2 == 0 ? " --flush" : ""));
            takers.add(meanwhile(
                    () -> Stream.generate(() -> own.call(take)).limit(100).toList()));
        }
        List<Object> answers = new ArrayList<>();
        for (Future<List<?>> taker : takers) {
            answers.addAll(resultOf(taker));
        }
        assertThat(answers)
                .containsExactlyInAnyOrderElementsOf(LongStream.range(0, 400)
                        .mapToObj(ticket -> List.of(ticket + 1, "OK", ticket))
                        .toList());
    }

    @Test
    void racingOptimisticUpdatesOfARowLoseNone() throws Exception {
        List<Future<Void>> racers = new ArrayList<>();
        for (int racer = 0; racer < 4; racer++) {
            RespClient own = connect();
            String update = expand("RDMO.SCATTER @-" + racer + " * data 64");
            racers.add(meanwhile(() -> {
                for (int updates = 0; updates < 25; ) {
                    List<?> row = (List<?>) own.call(expand("RDMO.ROW ~/words 8 data 64 1"));
                    String next = Character.toString(((String) row.get(1)).charAt(0) + 1);
                    Object answer =
                            own.call(update, next, "--guard", "words", 8, "--if", "words", 8, row.get(0), "--result");
                    updates += ((List<?>) answer).get(1).equals("OK") ? 1 : 0;
                }
                return null;
            }));
        }
        for (Future<Void> racer : racers) {
            resultOf(racer);
        }
        assertThat(data.counter(64)).isEqualTo(100);
    }

    @Test
    void theLargestPayloadArrivesWholeInARegionThatHasGrownToHoldIt() {
        assertThat(call("RDMO.CREATE ~/growing 1")).isEqualTo("+OK");
        write("APPEND", "words 0 growing x --flush");
        byte[] payload = pattern(1, 8 << 20);
        target.grow("growing", payload.length + 1);
        write("APPEND", "words 0 growing", payload, "--flush");
        assertSameBytes(MemorySegment.ofArray(bytes((String) call("RDMO.READ ~/growing 1", payload.length))), payload);
        target.dropRegion("growing", PATIENCE);
    }

    @ParameterizedTest(name = "sync {0}")
    @ValueSource(booleans = {false, true})
    void writesAPauseAndARefusalOutliveTheWorker(boolean sync) throws IOException {
        target.pause(PATIENCE);
        write("APPEND", "words 0 data before");
        long refused = write("APPEND", "words 0 data more --slice 0 7");
        deployment.stopWorker();
        deployment.startWorker(sync);
        try {
            client = connect();
            assertThat(call("RDMO.APPEND @ 1 words 0 data before")).isEqualTo(1L);
            assertThat(write("APPEND", "words 0 data -after")).isEqualTo(3);
            assertThat(appended()).isEmpty();
            target.resume();
            assertFlushRefuses(refused, Status.REGION_FULL, 1);
            assertThat(appended()).isEqualTo("before-after");
        } finally {
            deployment.stopWorker();
            deployment.startWorker(false);
        }
    }
}
