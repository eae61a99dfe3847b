package io.rdmo.it.mishap;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.testing.Seeds;
import io.rdmo.testing.WorkerSandbox;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Deals every {@link Mishap} once, in a random order, with a backup and a {@code kill -9} under load before each. {@code
 * -Drdmo.mishaps} sets how many are dealt, and {@code -Drdmo.mishap} is a pattern for the names of those in the deck.
 * Each wait has a limit, so a long run needs none of its own.
 */
@Timeout(value = 1, unit = TimeUnit.DAYS)
@Tag("storm")
class MishapStormTest {
    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    @Test
    void everyMishapEndsInExactMemoryOrInAnErrorThatNamesIt() throws Exception {
        Random random = new Random(Seeds.next("MishapStormTest"));
        List<Mishap> kinds = Stream.of(Mishap.values())
                .filter(kind -> kind.name().matches(System.getProperty("rdmo.mishap", ".*")))
                .toList();
        assertThat(kinds).as("the mishaps that rdmo.mishap matches").isNotEmpty();
        int rounds = Integer.getInteger("rdmo.mishaps", kinds.size());
        Storm storm = new Storm(sandbox, sandbox.own(new Host(sandbox.file(""))));
        storm.makeTarget();
        storm.start();
        List<Mishap> deck = new ArrayList<>();
        for (int round = 1; round <= rounds; round++) {
            if (deck.isEmpty()) {
                deck.addAll(kinds);
                Collections.shuffle(deck, random);
            }
            Mishap mishap = deck.removeLast();
            IO.println(round + ": " + mishap);
            // A seed then repeats each round's choices, however many the rounds before it have made.
            storm.random.setSeed(random.nextLong());
            play(mishap, storm);
        }
        IO.println(rounds + " mishaps, " + storm.kills() + " kills");
    }

    private static void play(Mishap mishap, Storm storm) throws Exception {
        storm.load();
        storm.backUp();
        storm.load();
        storm.killAnyone();
        storm.start();
        mishap.steps.take(storm);
        storm.settle().stream().limit(3).forEach(error -> IO.println("  " + error));
        storm.rdmo("replay --verify");
    }
}
