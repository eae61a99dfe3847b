package io.rdmo.examples;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Result;
import io.rdmo.Scatter;
import io.rdmo.Status;
import io.rdmo.Target;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Four tills keep their customers' accounts in one hash table, with no lock. A till claims a free slot by
 * compare-and-swap, and writes an account only if it is still at the version that the till has read.
 *
 * <pre>
 * slot  u64 customer or 0, u64 guard, u64 orders, u64 cents, u64 largest order
 * </pre>
 */
final class Table {
    private static final int TILLS = 4;
    private static final int ORDERS_EACH = 2_000;
    private static final int CUSTOMERS = 50;
    private static final int SLOTS = 64;
    private static final long GUARD_OFFSET = 8;
    private static final long ACCOUNT_OFFSET = 16;
    private static final long SLOT_BYTES = 40;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private record Order(long customer, long cents) {
        /** Stands in for a till's input. */
        static List<Order> at(int till) {
            Random random = new Random(till);
            return Stream.generate(() -> new Order(1 + random.nextLong(CUSTOMERS), random.nextLong(1, 10_000)))
                    .limit(ORDERS_EACH)
                    .toList();
        }
    }

    private record Account(long orders, long cents, long largest) {
        static final Account EMPTY = new Account(0, 0, 0);

        static Account of(MemorySegment row) {
            long[] words = row.toArray(JAVA_LONG);
            return new Account(words[0], words[1], words[2]);
        }

        Account with(Order order) {
            return new Account(orders + 1, cents + order.cents, Math.max(largest, order.cents));
        }

        MemorySegment row() {
            return MemorySegment.ofArray(new long[] {orders, cents, largest});
        }
    }

    private final Region slots;
    private final LongAdder conflicts = new LongAdder();

    private Table(Target target) {
        slots = target.create("accounts", SLOTS * SLOT_BYTES);
    }

    public static void main(String[] arguments) throws IOException {
        Path directory = Path.of(arguments[0]);
        try (Worker _ = Worker.start(directory);
                Rdmo rdmo = Rdmo.open(directory)) {
            if (rdmo.targets().contains("shop")) {
                rdmo.dropTarget("shop", TIMEOUT);
            }
            Target target = rdmo.target("shop");
            Table table = new Table(target);

            Threads.start(TILLS, till -> table.serve(target, till)).join();

            Map<Long, Account> accounts = table.accounts();
            if (!accounts.equals(expected())) {
                throw new IllegalStateException("the table differs from the orders: " + accounts);
            }
            IO.println("%d accounts hold all %d orders, after %d conflicts"
                    .formatted(accounts.size(), TILLS * ORDERS_EACH, table.conflicts.sum()));
        }
    }

    private void serve(Target target, int till) {
        try (Endpoint out = target.endpoint("till-" + till)) {
            for (Order order : Order.at(till)) {
                book(out, findOrClaim(out, order.customer), order);
            }
        }
    }

    /** Returns the offset of the customer's slot. A claim that loses learns who won, which may be the same customer. */
    private long findOrClaim(Endpoint out, long customer) {
        for (int probe = 0; probe < SLOTS; probe++) {
            long slot = (customer * customer + probe) % SLOTS * SLOT_BYTES;
            long holder = slots.counter(slot);
            if (holder == 0) {
                Result claim = out.compareAndSwap(slots, slot, 0, customer).await(TIMEOUT);
                holder = won(claim) ? customer : claim.wordValue().orElseThrow();
            }
            if (holder == customer) {
                return slot;
            }
        }
        throw new IllegalStateException("the table has no free slot for customer " + customer);
    }

    /** Reads, changes and writes the account, and starts again if another till wrote it in between. */
    private void book(Endpoint out, long slot, Order order) {
        MemorySegment row = Account.EMPTY.row();
        Result update;
        do {
            long version = read(slot, row);
            Scatter changed = new Scatter()
                    .guard(slots.guard(slot + GUARD_OFFSET))
                    .put(
                            slots,
                            slot + ACCOUNT_OFFSET,
                            Account.of(row).with(order).row());
            update = out.update(changed, version).await(TIMEOUT);
        } while (!won(update));
    }

    /** Only a failed condition is worth another try. For any other refusal, {@code value} throws. */
    private boolean won(Result result) {
        if (result.status().orElse(null) == Status.CONDITION_FAILED) {
            conflicts.increment();
            return false;
        }
        result.value();
        return true;
    }

    private long read(long slot, MemorySegment row) {
        return slots.guard(slot + GUARD_OFFSET).read(slots, slot + ACCOUNT_OFFSET, row, TIMEOUT);
    }

    private Map<Long, Account> accounts() {
        Map<Long, Account> accounts = new HashMap<>();
        MemorySegment row = Account.EMPTY.row();
        for (long slot = 0; slot < slots.size(); slot += SLOT_BYTES) {
            if (slots.counter(slot) != 0) {
                read(slot, row);
                accounts.put(slots.counter(slot), Account.of(row));
            }
        }
        return accounts;
    }

    /** The accounts as one thread would have kept them. */
    private static Map<Long, Account> expected() {
        Map<Long, Account> accounts = new HashMap<>();
        IntStream.range(0, TILLS)
                .mapToObj(Order::at)
                .flatMap(List::stream)
                .forEach(order -> accounts.put(
                        order.customer,
                        accounts.getOrDefault(order.customer, Account.EMPTY).with(order)));
        return accounts;
    }
}
