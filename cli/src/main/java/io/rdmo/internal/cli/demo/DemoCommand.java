package io.rdmo.internal.cli.demo;

import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.NetworkOptions;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import picocli.CommandLine.Command;

@Command(
        name = "demo",
        description = {
            "Runs a worker and two producers, kills the worker, checks the result.",
            "They are separate processes. It takes a few seconds, in a directory under $TMPDIR that it removes, and"
                    + " leaves --dir alone."
        },
        footer = "  rdmo demo")
public final class DemoCommand extends Subcommand {
    @Override
    protected void check(NetworkOptions network) {
        if (network.worker != null) {
            throw new IllegalArgumentException("demo runs a worker of its own: leave --worker out");
        }
        network.requireNone("a network, which demo does not use");
    }

    @Override
    protected int run(TargetLocation location, Terminal terminal) throws IOException, TimeoutException {
        Path parent = Path.of(terminal.variable("TMPDIR").orElse(System.getProperty("java.io.tmpdir")));
        try {
            return show(Demo.run(parent), terminal);
        } catch (CancellationException bySignal) {
            return Exit.UNAVAILABLE;
        }
    }

    static int show(Report report, Terminal terminal) throws IOException {
        double seconds = report.elapsed().toNanos() / 1e9;
        terminal.result(String.format(
                Locale.ROOT,
                "sent     %,d records of %d bytes and %,d scattered rows, from %d producer processes",
                report.records(),
                report.recordBytes(),
                report.rows(),
                report.producers()));
        terminal.result(String.format(
                Locale.ROOT,
                "killed   the worker with -9 at record %,d, with %,d requests in flight; restarted it in %d ms",
                report.crash().records(),
                report.crash().inFlight(),
                report.crash().downtime().toMillis()));
        if (report.fault().isPresent()) {
            terminal.result("FAILED   " + report.fault().get());
            return Exit.REFUSED;
        }
        terminal.result("checked  every record is there exactly once, in its producer's order; every row is right");
        terminal.result(String.format(
                Locale.ROOT,
                "rate     %.1f million records/s (%.0f MB/s) over %.2f s, from cold JVMs and with the restart",
                report.records() / seconds / 1e6,
                report.records() * report.recordBytes() / seconds / 1e6,
                seconds));
        return Exit.DONE;
    }
}
