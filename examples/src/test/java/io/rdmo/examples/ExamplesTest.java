package io.rdmo.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Region;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.WorkerSandbox;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs each example's main class. */
class ExamplesTest {
    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    private String run(Class<?> example) throws Exception {
        Jvm jvm = Jvm.brief(sandbox, example);
        jvm.finish();
        return jvm.output();
    }

    @Tag("slow")
    @Test
    void theCollectorStoresEveryEvent() throws Exception {
        assertThat(run(Collector.class)).matches("stored 300\\D000 new events in .*/events.db\n");
    }

    @Tag("slow")
    @Test
    void theShuffleCountsEachReviewOnceThoughTwoMappersDie() throws Exception {
        List<String> lines = run(Shuffle.class).lines().toList();

        MapOutputs outputs = new MapOutputs(sandbox.open().target("shuffle"), Shuffle.MAPPERS);
        int hottest = 0;
        for (int mapper = 0; mapper < Shuffle.MAPPERS; mapper++) {
            List<ByteBuffer> partitions = new ArrayList<>();
            for (int partition = 0; partition < Shuffle.PARTITIONS; partition++) {
                partitions.add(outputs.read(mapper, partition));
            }
            for (int index = 0; index < Shuffle.REVIEWS_EACH; index++) {
                Shuffle.Review review = Shuffle.Review.of(mapper, index);
                assertThat(Shuffle.Review.read(partitions.get(review.product() % Shuffle.PARTITIONS)))
                        .isEqualTo(review);
                hottest += review.product() == 1 ? 1 : 0;
            }
            assertThat(partitions).noneMatch(ByteBuffer::hasRemaining);
        }
        String summary = "each of 200000 reviews was counted once; product 1 has " + hottest;
        assertThat(hottest).isGreaterThan(50_000);
        assertThat(lines)
                .containsExactlyInAnyOrder(
                        "mapper 3 died, and is run again",
                        "mapper 5 died, and is run again",
                        "mapper 5 had committed already, so this attempt does not count",
                        summary);
        assertThat(run(Shuffle.class).lines()).containsExactly(summary);
    }

    @Tag("slow")
    @Test
    void theTableGivesEachCustomerOneSlotAndLosesNoUpdateAtEachRun() throws Exception {
        run(Table.class);
        assertThat(run(Table.class)).matches("50 accounts hold all 8000 orders, after \\d+ conflicts\n");

        Region slots = sandbox.open().target("shop").region("accounts");
        List<Long> customers = new ArrayList<>();
        long orders = 0;
        for (long slot = 0; slot < slots.size(); slot += 40) {
            customers.add(slots.counter(slot));
            assertThat(slots.counter(slot + 8)).as("the version").isEqualTo(2 * slots.counter(slot + 16));
            orders += slots.counter(slot + 16);
        }
        assertThat(customers).filteredOn(customer -> customer != 0).hasSize(50).doesNotHaveDuplicates();
        assertThat(orders).isEqualTo(8000);
    }

    @Test
    void thePriceTableShowsOnlyWholeQuotesAndEndsWithAllApplied() throws Exception {
        List<String> lines = run(Prices.class).lines().toList();

        assertThat(lines).allSatisfy(line -> {
            String[] words = line.split(" +", -1);
            long spread = Long.parseLong(words[4]) - Long.parseLong(words[2]);
            assertThat(spread).as(line).isEqualTo(Long.parseLong(words[6]) + 1);
        });
        assertThat(lines.subList(lines.size() - 4, lines.size()))
                .map(line -> line.replaceAll(" .* version", ""))
                .containsExactly("gold 200000", "silver 200000", "copper 200000", "tin 200000");
    }
}
