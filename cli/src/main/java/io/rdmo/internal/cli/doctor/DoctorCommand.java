package io.rdmo.internal.cli.doctor;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.NetworkOptions;
import io.rdmo.internal.cli.base.Route;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.Sudo;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.link.LinkSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "doctor",
        description = {
            "Checks what rdmo needs of this host, and gives a fix for each fault.",
            "It checks the JDK and its flags, the kernel, the directory's disk and permissions, libfabric's providers and the limit"
                    + " on locked memory. The last two can fail only if libfabric is asked for, as by $RDMO_PROVIDER. With"
                    + " --worker it tries the socket, TLS, the token, its grant and the data path. It changes"
                    + " nothing, and exits 1 if a check fails."
        },
        footer = {"  rdmo doctor --dir /var/lib/rdmo", "  rdmo doctor --provider verbs --device mlx5_0"})
public final class DoctorCommand extends Subcommand {
    @Option(names = "--json", description = "Prints JSON Lines with check, result, detail and fix.")
    boolean json;

    /** Accepts every network option, since each option tells the doctor what to check. */
    @Override
    protected void check(NetworkOptions network) {}

    @Override
    protected int run(TargetLocation location, Terminal terminal) throws IOException {
        NetworkOptions network = root().network;
        LinkSettings links = NetworkOptions.settings(network.fabric());
        List<Finding> findings = new ArrayList<>(List.of(JvmChecks.jdk(), JvmChecks.flags()));
        // The other checks need a JVM in which rdmo runs.
        if (!hasFailure(findings)) {
            if (location.route() instanceof Route.Local(Path directory)) {
                // Root could use files that the owner's worker cannot.
                Sudo.actAsOwnerOf(directory);
            }
            findings.add(KernelChecks.version(System.getProperty("os.version")));
            switch (location.route()) {
                case Route.Local(Path directory) -> {
                    findings.addAll(DirectoryChecks.of(directory));
                    findings.addAll(FabricChecks.of(links, links.wantsFabric()));
                }
                case Route.Remote remote -> findings.addAll(WorkerChecks.of(remote, location.target()));
            }
        }
        for (Finding finding : findings) {
            print(finding, terminal);
        }
        return hasFailure(findings) ? Exit.REFUSED : Exit.DONE;
    }

    private static boolean hasFailure(List<Finding> findings) {
        return findings.stream().anyMatch(finding -> finding.result() == Finding.Result.FAIL);
    }

    private void print(Finding finding, Terminal terminal) throws IOException {
        String result = finding.result().name().toLowerCase(Locale.ROOT);
        if (json) {
            ObjectNode line = JsonNodeFactory.instance.objectNode();
            line.put("check", finding.check()).put("result", result);
            line.put("detail", finding.detail()).put("fix", finding.fix());
            terminal.result(line.toString());
            return;
        }
        String shown = finding.result() == Finding.Result.OK
                ? result
                : finding.result().name();
        terminal.result("%-4s  %-11s  %s".formatted(shown, finding.check(), finding.detail()));
        if (finding.fix() != null) {
            terminal.result(" ".repeat(19) + "fix: " + finding.fix());
        }
    }
}
