package io.rdmo.internal.cli.doctor;

import io.rdmo.internal.cli.base.Sizes;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.LinkSetup;
import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The doctor's checks of what only libfabric needs. They fail only if libfabric has been asked for. */
final class FabricChecks {
    /** Room for a few links, with the buffers that the provider adds. The usual 8 MiB is too little for one link. */
    private static final long LEAST_LOCKED_BYTES = 64 << 20;

    private static final int CAP_IPC_LOCK = 14;
    private static final long UNLIMITED = Long.MAX_VALUE;

    private FabricChecks() {}

    static List<Finding> of(LinkSettings settings, boolean isWanted) throws IOException {
        List<String> providers = List.of();
        Finding fabric;
        try {
            providers = LinkSetup.check(settings);
            fabric = Finding.ok("fabric", "libfabric offers " + String.join(", ", providers));
        } catch (IOException e) {
            fabric = unusable(Failures.explain(e), isWanted);
        }
        boolean usesRdma = providers.stream().anyMatch(provider -> !provider.startsWith("tcp"));
        return List.of(fabric, memlock(lockableBytes(Path.of("/proc/self")), usesRdma, isWanted));
    }

    private static Finding unusable(String why, boolean isWanted) {
        if (!isWanted) {
            return Finding.ok("fabric", "libfabric is not usable here, and only --provider needs it");
        }
        int advice = why.indexOf("install libfabric");
        return advice >= 0
                ? Finding.fail("fabric", why.substring(0, advice - 2), why.substring(advice))
                : Finding.fail(
                        "fabric",
                        why,
                        "name a provider and device that it has. verbs and efa need their driver (on Debian, apt install"
                                + " ibverbs-providers), and in a container /dev/infiniband");
    }

    /** How much memory the process with that directory in {@code /proc} may lock. */
    static long lockableBytes(Path process) throws IOException {
        Matcher rights =
                Pattern.compile("CapEff:\\s+(\\p{XDigit}+)").matcher(Files.readString(process.resolve("status")));
        // The capability counts only in the initial user namespace, which maps every id to itself.
        Path users = process.resolve("uid_map");
        if (rights.find()
                && (Long.parseUnsignedLong(rights.group(1), 16) & (1L << CAP_IPC_LOCK)) != 0
                && (!Files.exists(users) || Files.readString(users).contains("4294967295"))) {
            return UNLIMITED;
        }
        Matcher limit = Pattern.compile("Max locked memory\\s+(\\d{1,18})\\s")
                .matcher(Files.readString(process.resolve("limits")));
        return limit.find() ? Long.parseLong(limit.group(1)) : UNLIMITED;
    }

    static Finding memlock(long limitBytes, boolean usesRdma, boolean isWanted) {
        if (limitBytes == UNLIMITED) {
            return Finding.ok("memlock", "there is no limit on locked memory");
        }
        String limit = Sizes.show(limitBytes) + " may be locked";
        return !usesRdma
                ? Finding.ok("memlock", limit + ", and only an RDMA device would lock any")
                : Finding.failIf(
                        isWanted && limitBytes < LEAST_LOCKED_BYTES,
                        "memlock",
                        limit + ", and an RDMA device locks each link's buffers, and each exposed region whole",
                        "ulimit -l unlimited; under systemd, LimitMEMLOCK=infinity; for a container, --ulimit memlock=-1");
    }
}
