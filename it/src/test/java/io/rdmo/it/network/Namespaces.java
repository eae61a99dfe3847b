package io.rdmo.it.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.testing.Needs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Three network namespaces, with no route to anything else.
 *
 * <pre>
 * initiator 10.77.1.2 ──veth── 10.77.1.1 worker 10.77.2.1 ──veth── 10.77.2.2 host
 * </pre>
 */
final class Namespaces implements AutoCloseable {
    static final int CONTROL_PORT = 7000;

    enum Place {
        WORKER(0),
        INITIATOR(1),
        HOST(2);

        /** Of the link from here to the worker. */
        private final String subnet;

        private final String device;

        Place(int link) {
            subnet = "10.77." + link + ".";
            device = "link" + link;
        }

        /** As seen from here. */
        String workerAddress() {
            return subnet + "1:" + CONTROL_PORT;
        }
    }

    private final String prefix = "rdmo-" + UUID.randomUUID() + "-";
    private final List<Place> made = new CopyOnWriteArrayList<>();
    /** A namespace outlives its processes, so a run that is cancelled must delete it too. */
    private final Thread hook = Thread.ofPlatform().unstarted(this::delete);

    Namespaces() throws InterruptedException {
        Needs.requireWrapper(
                List.of("unshare", "--net", "sh", "-c", "ip link set lo up && nft add table inet trial"),
                "root, ip and nft");
        Runtime.getRuntime().addShutdownHook(hook);
    }

    void make() {
        for (Place place : Place.values()) {
            run("ip netns add " + prefix + place);
            made.add(place);
            runIn(place, "ip link set lo up");
            runIn(place, "nft add table inet faults");
            runIn(place, "nft add chain inet faults cuts { type filter hook input priority 0 ; }");
        }
        for (Place far : List.of(Place.INITIATOR, Place.HOST)) {
            runIn(
                    Place.WORKER,
                    "ip link add name %s type veth peer name %s netns %s"
                            .formatted(far.device, far.device, prefix + far));
            runIn(Place.WORKER, "ip address add " + far.subnet + "1/24 dev " + far.device);
            runIn(far, "ip address add " + far.subnet + "2/24 dev " + far.device);
            runAtBothEnds(far, "ip link set " + far.device + " up");
        }
    }

    /** The command that runs another there. */
    List<String> enter(Place place) {
        return List.of("ip", "netns", "exec", prefix + place);
    }

    /** Packets are dropped where they arrive, so that their sender learns nothing. */
    void cut(Place far) {
        runAtBothEnds(far, "nft add rule inet faults cuts iifname " + far.device + " drop");
    }

    void cutDataPorts(Place far) {
        runAtBothEnds(far, "nft add rule inet faults cuts tcp sport " + CONTROL_PORT + " accept");
        runAtBothEnds(far, "nft add rule inet faults cuts tcp dport " + CONTROL_PORT + " accept");
        cut(far);
    }

    void heal(Place far) {
        runAtBothEnds(far, "nft flush chain inet faults cuts");
    }

    private void runAtBothEnds(Place far, String command) {
        runIn(Place.WORKER, command);
        runIn(far, command);
    }

    private void runIn(Place place, String command) {
        run(String.join(" ", enter(place)) + " " + command);
    }

    private static void run(String command) {
        try {
            Process process = new ProcessBuilder(command.split(" "))
                    .redirectErrorStream(true)
                    .start();
            String said = new String(process.getInputStream().readAllBytes(), UTF_8);
            assertThat(process.onExit().join().exitValue())
                    .as("%s: %s", command, said)
                    .isZero();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void delete() {
        for (Place place : made) {
            run("ip netns delete " + prefix + place);
        }
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(hook);
        delete();
    }
}
