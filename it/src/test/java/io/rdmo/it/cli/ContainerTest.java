package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.HTTPGetAction;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Probe;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.rdmo.testing.Needs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The Containerfile and the Kubernetes manifest. With no cluster, the test does the kubelet's part itself. */
@Tag("container")
class ContainerTest extends ShellTest {
    private static final Path MANIFEST = Shell.CHECKOUT.resolve("deploy/sidecar.yaml");

    /** Debian 13 from its packages, in place of the registry's image of it. With redis-cli, it stands for Redis's too. */
    private static final Path BASE = Shell.CHECKOUT.resolve("it/target/debian-13-redis.tar");

    private static final String BUILDAH = "buildah --root \"$PWD/images\" --runroot \"$PWD/run\" --storage-driver vfs ";
    private static final String RUN = BUILDAH + "run --isolation chroot ";

    @Test
    void theManifestHasOnlyFieldsThatKubernetesKnowsAndItsWorkerIsANativeSidecar() throws IOException {
        String text = Files.readString(MANIFEST);
        StatefulSet set = parse(text);
        PodSpec pod = set.getSpec().getTemplate().getSpec();

        assertThat(pod.getInitContainers())
                .extracting(Container::getRestartPolicy)
                .containsExactly("Always");
        assertThat(set.getSpec().getTemplate().getMetadata().getLabels())
                .containsAllEntriesOf(set.getSpec().getSelector().getMatchLabels());
        assertThat(Stream.concat(pod.getInitContainers().stream(), pod.getContainers().stream()))
                .flatExtracting(Container::getVolumeMounts)
                .extracting(VolumeMount::getName)
                .containsOnly(
                        set.getSpec()
                                .getVolumeClaimTemplates()
                                .getFirst()
                                .getMetadata()
                                .getName(),
                        pod.getVolumes().getFirst().getName());
        assertThatThrownBy(() -> parse(text.replace("periodSeconds", "period"))).hasMessageContaining("\"period\"");
    }

    @Test
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    void theImageBuildsAndRunsTheManifestsContainersWithoutRootOnVolumesThatHonourFsGroupOrIgnoreIt() throws Exception {
        Needs.requireWrapper(List.of("unshare", "--net", "--mount"), "root");
        Needs.requireWrapper(
                List.of("sh", "-c", "hash buildah mmdebstrap curl ip"), "buildah, mmdebstrap, curl and ip");
        buildImage();
        assertThat(shell.quietly(RUN + "--env RDMO_JAVA_OPTS='-XX:AOTMode=on -Xlog:class+load' pod -- "
                        + "sh -c 'id -u && rdmo --version'"))
                .startsWith("10001\n")
                .contains("io.rdmo.internal.cli.Main source: shared objects file");

        PodSpec pod = parse(Files.readString(MANIFEST)).getSpec().getTemplate().getSpec();
        // As the kubelet leaves an emptyDir, and as a provisioner of hostPath volumes leaves one.
        shell.quietly("install -d -m 2777 -g " + pod.getSecurityContext().getFsGroup() + " socket");
        shell.quietly("install -d -m 777 state");
        run(pod);

        shell.quietly("rm -r state && install -d -m 2775 -g "
                + pod.getSecurityContext().getFsGroup() + " state && install -d -m 700 state/lost+found");
        pod.getContainers().getFirst().getSecurityContext().setRunAsUser(10_002L);
        pod.getContainers().getFirst().getSecurityContext().setRunAsGroup(10_002L);
        run(pod);
    }

    private void run(PodSpec pod) throws IOException, InterruptedException {
        Container sidecar = pod.getInitContainers().getFirst();
        Container application = pod.getContainers().getFirst();
        Shell.Job worker = shell.start(line(pod, sidecar, command(sidecar))).awaitLog("ready");
        ProcessHandle jvm = worker.process()
                .descendants()
                .filter(process -> process.info().command().orElse("").endsWith("/java"))
                .findFirst()
                .orElseThrow();
        for (Probe probe :
                List.of(sidecar.getStartupProbe(), sidecar.getLivenessProbe(), sidecar.getReadinessProbe())) {
            shell.quietly("nsenter --net --target " + jvm.pid() + " curl -fsS --noproxy '*' "
                    + url(sidecar, probe.getHttpGet()));
        }

        Shell.Job producer = shell.start(line(pod, application, command(application)));
        await().atMost(Shell.PATIENCE)
                .until(() -> producer.out().contains("OK\n1\n2\n")
                        || !producer.process().isAlive());
        assertThat(producer.err()).isEmpty();
        producer.process()
                .descendants()
                .filter(process -> process.info().commandLine().orElse("").matches("(?s)\\S*sh -ec.*"))
                .forEach(ProcessHandle::destroy);
        assertThat(producer.process().waitFor(Shell.PATIENCE))
                .as("it stops when it is told to")
                .isTrue();
        long heartbeats = Long.parseLong(producer.out().lines().toList().getLast());
        String read = "redis-cli -e -s /run/rdmo/resp.sock RDMO.FLUSH default/application"
                + " && redis-cli -e -s /run/rdmo/resp.sock RDMO.COUNTER default/heartbeats 0";
        assertThat(shell.quietly(line(pod, application, List.of("sh", "-c", read))))
                .isEqualTo("OK\n" + heartbeats + "\n");

        jvm.destroy();
        assertThat(worker.expect(0).err()).contains("stopped").doesNotContain("WARN", "ERROR");
        shell.close();
    }

    /** JUnit would log each of their symbolic links. */
    @AfterEach
    void removeImages() throws IOException, InterruptedException {
        shell.close();
        shell.quietly("rm -rf images");
    }

    /** Leaves the container {@code pod}, where no user but root can write. */
    private void buildImage() throws IOException, InterruptedException {
        Shell.Job build = shell.start("""
                set -e
                b() { %s "$@"; }
                base='%s'
                [ -e "$base" ] || { mmdebstrap --quiet --variant=apt --include=redis-tools trixie base.tar && mv base.tar "$base"; }
                b add --quiet "$(b from --name empty scratch)" "$base" /
                b commit --quiet --rm empty base
                mkdir archive
                tar -xzf "$('%s/bin/dist' .)" --strip-components=1 -C archive
                b bud --isolation chroot --pull-never --build-arg BASE=base -t rdmo -f deploy/Containerfile archive
                root=$(b mount "$(b from --pull-never --name pod rdmo)")
                chmod 755 "$root/tmp" "$root/var/tmp"
                """.formatted(BUILDAH, BASE, Shell.CHECKOUT));
        build.process().waitFor();
        build.expect(0);
    }

    private List<String> command(Container container) throws IOException, InterruptedException {
        String entryPoint = shell.quietly(BUILDAH + "inspect --format '{{index .OCIv1.Config.Entrypoint 0}}' pod");
        List<String> start = container.getCommand().isEmpty() ? List.of(entryPoint.strip()) : container.getCommand();
        return Stream.concat(start.stream(), container.getArgs().stream()).toList();
    }

    /** Runs a command with a container's user, variables and volumes, in a network of its own. */
    private static String line(PodSpec pod, Container container, List<String> command) {
        StringBuilder line = new StringBuilder("exec unshare --net sh -c 'ip link set lo up && exec \"$@\"' - " + RUN);
        container.getEnv().forEach(set -> line.append("--env " + quote(set.getName() + "=" + set.getValue()) + " "));
        container
                .getVolumeMounts()
                .forEach(mount -> line.append("-v \"$PWD\"/" + mount.getName() + ":" + mount.getMountPath() + " "));
        return line
                + "--user 0 pod -- setpriv --no-new-privs --bounding-set=-all --reuid=%d --regid=%d --groups=%d %s"
                        .formatted(
                                container.getSecurityContext().getRunAsUser(),
                                container.getSecurityContext().getRunAsGroup(),
                                pod.getSecurityContext().getFsGroup(),
                                command.stream().map(ContainerTest::quote).collect(Collectors.joining(" ")));
    }

    /** Like the pod's address, 127.0.0.2 does not reach a port that is bound to localhost. */
    private static String url(Container container, HTTPGetAction get) {
        int port = container.getPorts().stream()
                .filter(named -> named.getName().equals(get.getPort().getStrVal()))
                .findFirst()
                .orElseThrow()
                .getContainerPort();
        return "http://127.0.0.2:" + port + get.getPath();
    }

    private static String quote(String word) {
        return "'" + word.replace("'", "'\\''") + "'";
    }

    /** The model would keep an unknown field in a map, through its {@link JsonAnySetter}. */
    private static StatefulSet parse(String yaml) throws IOException {
        return YAMLMapper.builder()
                .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
                .annotationIntrospector(new JacksonAnnotationIntrospector() {
                    @Override
                    public Boolean hasAnySetter(Annotated member) {
                        return false;
                    }
                })
                .build()
                .readValue(yaml, StatefulSet.class);
    }
}
