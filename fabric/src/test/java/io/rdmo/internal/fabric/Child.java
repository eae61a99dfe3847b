package io.rdmo.internal.fabric;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.util.List;

/** What {@link ProcessTest} runs in a JVM of its own. */
final class Child implements AdapterEvents {
    private long events;

    public static void main(String[] arguments) throws Exception {
        Child child = new Child();
        try (Adapter adapter = Adapter.open(Node.OPTIONS, child)) {
            switch (arguments[0]) {
                case "signals" -> provokeSignals();
                case "environment" -> showEnvironment();
                case "allocation" -> child.showAllocation(adapter);
                default -> throw new IllegalArgumentException(arguments[0]);
            }
        } catch (IOException e) {
            System.out.println("refused: " + e.getMessage());
        }
    }

    private static void provokeSignals() throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
        try (SignalHandlers _ = new SignalHandlers()) {
            long sigterm = 15;
            long ignore = 1;
            Native.call(Native.libc("signal"), sigterm, ignore);
        }
        // Compiled code that has never seen a null leaves the check to SIGSEGV.
        int[] present = {1};
        long sum = 0;
        for (int i = 0; i < 200_000; i++) {
            sum += first(present);
        }
        int caught = 0;
        for (int i = 0; i < 5; i++) {
            try {
                sum += first(null);
            } catch (NullPointerException e) {
                caught++;
            }
            System.gc();
        }
        System.out.println("survived " + caught + " after " + sum);
        Thread.currentThread().join();
    }

    private static int first(int[] values) {
        return values[0];
    }

    private static void showEnvironment() {
        try (Arena arena = Arena.ofConfined()) {
            for (String name : List.of("FI_OFI_RXM_MSG_RX_SIZE", "FI_MR_CACHE_MONITOR")) {
                long value = Native.call(
                        Native.libc("getenv"), arena.allocateFrom(name).address());
                System.out.println(name + "=" + Native.string(value));
            }
        }
    }

    private void showAllocation(Adapter adapter) throws IOException {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (Adapter other = Adapter.open(Node.OPTIONS, this)) {
            Peer peer = adapter.insert(other.address());
            Registration target = other.register(Arena.ofAuto().allocate(64), Access.REMOTE_READ_WRITE);
            long least = Long.MAX_VALUE;
            for (int round = 0; round < 50 && least > 0; round++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < 500; i++) {
                    exchange(adapter, peer, other, target);
                }
                least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
            }
            System.out.println("allocated " + least + " bytes");
        }
    }

    private void exchange(Adapter adapter, Peer peer, Adapter other, Registration target) throws IOException {
        long expected = events;
        try (Buffer buffer = adapter.claim()) {
            expected += adapter.send(peer, buffer, 100, 0) ? 2 : 0;
            expected += adapter.write(peer, buffer, 0, target.remoteAddress(), target.key(), 64, 0) ? 1 : 0;
            expected += adapter.read(peer, buffer, 128, target.remoteAddress(), target.key(), 64, 0) ? 1 : 0;
        }
        do {
            other.poll();
            adapter.await(events < expected ? 1000 : 100_000);
        } while (events < expected);
    }

    @Override
    public void received(MemorySegment buffer, int length) {
        events++;
    }

    @Override
    public void completed(long token) {
        events++;
    }

    @Override
    public void failed(long token, FabricException cause) {
        throw new AssertionError(cause);
    }
}
