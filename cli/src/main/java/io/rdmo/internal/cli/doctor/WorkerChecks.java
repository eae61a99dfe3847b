package io.rdmo.internal.cli.doctor;

import io.rdmo.internal.cli.base.NetworkOptions;
import io.rdmo.internal.cli.base.Route;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.remote.WorkerProbe;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Names;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The doctor's checks of the way to a remote worker, in the order in which a client meets each obstacle. */
final class WorkerChecks {
    private WorkerChecks() {}

    static List<Finding> of(Route.Remote route, String target) throws IOException {
        LinkSettings settings = NetworkOptions.settings(route.options());
        WorkerProbe probe = new WorkerProbe(route.worker(), settings);
        List<Finding> findings = new ArrayList<>();
        boolean usesFabric = settings.wantsFabric();
        try {
            WorkerProbe.Admission admission = probe.admit(target);
            findings.add(Finding.ok("worker", route + " answers; targets: " + admission.targets()));
            findings.add(Finding.ok(
                    "tls",
                    admission.isEncrypted()
                            ? "the socket is encrypted with TLS 1.3"
                            : "the socket is in the clear, on loopback with no token"));
            findings.add(grant(admission, target));
            usesFabric |= addDataPath(probe, route.linkSettings().patience(), findings);
        } catch (IOException e) {
            findings.add(notAdmitted(route, e));
        }
        if (usesFabric) {
            findings.addAll(FabricChecks.of(settings, true));
        }
        return findings;
    }

    private static Finding notAdmitted(Route.Remote route, IOException failure) {
        String why = Failures.explain(failure);
        return switch (failure) {
            case Denied _ ->
                Finding.fail(
                        "worker",
                        "the port of " + route + " is open, but the handshake fails: " + why,
                        "run the same version on both sides, with a --token-file that the worker accepts and with"
                                + " certificates that each side's --tls-ca accepts. A relay must pass TLS on as it is");
            case SocketTimeoutException _ ->
                Finding.fail(
                        "worker",
                        "cannot reach " + route + ": " + why,
                        "let TCP port " + route.worker().port() + " through each firewall on the way, and check that"
                                + " the worker is running and not stopped");
            case IOException _
            when failure instanceof EOFException || why.contains("Connection reset") ->
                Finding.fail(
                        "worker",
                        "the port of " + route + " is open, but the connection ends before the worker answers: " + why,
                        "if the port is forwarded, check that the worker behind it is running. Otherwise the"
                                + " worker's log says why it turns clients away");
            default ->
                Finding.fail(
                        "worker",
                        "cannot reach " + route + ": " + why,
                        "start rdmo worker --listen there, on an address that this host can reach");
        };
    }

    private static Finding grant(WorkerProbe.Admission admission, String target) {
        if (admission.grant().isEmpty()) {
            return Finding.ok("grant", "this client may do anything, in every target");
        }
        String grant = "this client has the grant " + Names.quote(admission.grant()) + ", which ";
        return admission.coversTarget()
                ? Finding.ok("grant", grant + "gives the right " + admission.right() + " in target " + target)
                : Finding.warn(
                        "grant",
                        grant + "does not cover target " + target,
                        "name a granted target with --target, or use a token that is granted this one");
    }

    /** Returns whether libfabric carries the link. */
    static boolean addDataPath(WorkerProbe probe, Duration timeout, List<Finding> findings) {
        try {
            WorkerProbe.DataPath path = probe.link(timeout);
            findings.add(Finding.ok(
                    "data",
                    path.usesFabric()
                            ? "payloads travel over libfabric, " + path.description() + ", in the clear"
                            : "payloads travel over that socket, so they need no other port and no libfabric"));
            return path.usesFabric();
        } catch (IOException e) {
            findings.add(Finding.fail(
                    "data",
                    "the worker gives no link: " + Failures.explain(e),
                    "libfabric needs the same provider on both hosts, and its own ports open between them. To use"
                            + " only the socket, give neither side --provider, --device or --fabric-address"));
            return false;
        }
    }
}
