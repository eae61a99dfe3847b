package io.rdmo.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Pointer;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.WorkerSandbox;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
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
    void theShufflePutsEachSaleInItsCustomersPartitionOnce() throws Exception {
        String output = run(Shuffle.class);

        List<List<Long>> expected =
                Stream.<List<Long>>generate(ArrayList::new).limit(4096).toList();
        Map<Integer, Long> spent = new HashMap<>();
        for (int n = 0; n < 1_000_000; n++) {
            Shuffle.Sale sale = Shuffle.Sale.of(n % 8, n / 8);
            expected.get(sale.customer() % 4096).add((long) sale.customer() << 32 | sale.cents());
            spent.merge(sale.customer(), (long) sale.cents(), Long::sum);
        }
        List<Pointer> partitions = Shuffle.partitions(sandbox.open().target("shuffle"));
        for (int n = 0; n < 4096; n++) {
            List<Long> found = new ArrayList<>();
            for (ByteBuffer sales = partitions.get(n).bytes().asByteBuffer(); sales.hasRemaining(); ) {
                found.add(sales.getLong());
            }
            Collections.sort(found);
            Collections.sort(expected.get(n));
            assertThat(found).as("partition %d", n).isNotEmpty().isEqualTo(expected.get(n));
        }
        Map.Entry<Integer, Long> best = Collections.max(spent.entrySet(), Map.Entry.comparingByValue());
        assertThat(output).isEqualTo("customer %d spent the most: %d cents\n", best.getKey(), best.getValue());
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
