package io.rdmo.it.contract;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/**
 * Runs the DPU deployment, whose initiators and memory both use the fabric, without Maven. It exits with 0 only if every
 * test of its share ran and passed.
 */
final class RemoteContracts implements TestExecutionListener {
    private long started;

    private RemoteContracts() {}

    public static void main(String[] arguments) {
        int share = Integer.getInteger("rdmo.test.share", 0);
        int shares = Integer.getInteger("rdmo.test.shares", 1);
        AtomicInteger dealt = new AtomicInteger();
        // The tests are found in the same order each time, so the shares together have each test once.
        PostDiscoveryFilter dealer = test ->
                FilterResult.includedIf(!test.getChildren().isEmpty() || dealt.getAndIncrement() % shares == share);
        LauncherDiscoveryRequest request = LauncherDiscoveryRequestBuilder.request()
                .selectors(selectClass(FabricDpuTest.class))
                .filters(dealer)
                .build();
        SummaryGeneratingListener tally = new SummaryGeneratingListener();
        LauncherFactory.create().execute(request, new RemoteContracts(), tally);

        TestExecutionSummary summary = tally.getSummary();
        long passed = summary.getTestsSucceededCount();
        IO.println(passed + " of " + summary.getTestsFoundCount() + " tests passed");
        boolean allRan =
                passed > 0 && passed == summary.getTestsFoundCount() && summary.getContainersAbortedCount() == 0;
        System.exit(allRan && summary.getTotalFailureCount() == 0 ? 0 : 1);
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        started = System.nanoTime();
        if (test.isContainer()) {
            IO.println(test.getDisplayName());
        }
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (test.isTest() || result.getThrowable().isPresent()) {
            long millis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - started);
            IO.println("  " + result.getStatus() + " in " + millis + " ms: " + test.getDisplayName());
        }
        result.getThrowable().ifPresent(cause -> cause.printStackTrace(System.out));
    }
}
