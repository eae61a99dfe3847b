package io.rdmo.internal.cli.history;

import io.rdmo.Status;
import io.rdmo.internal.backend.LocalTarget;
import io.rdmo.internal.cli.base.NetworkOptions;
import io.rdmo.internal.cli.base.Sizes;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.history.Filter;
import io.rdmo.internal.history.History;
import io.rdmo.internal.history.Range;
import io.rdmo.internal.history.RecordedRequest;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.store.Names;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which requests {@code inspect} shows. */
final class FilterOptions {
    private static final String REFUSED = "REFUSED";

    @Option(names = "--endpoint", paramLabel = "NAME", split = ",", description = "Only these endpoints.")
    Set<String> endpoints = new LinkedHashSet<>();

    @Option(names = "--op", paramLabel = "OP", split = ",", description = "Only these ops, such as append or flush.")
    Set<String> ops = new LinkedHashSet<>();

    @Option(
            names = "--status",
            paramLabel = "STATUS",
            split = ",",
            description = "Only these: applied, pending, refused, or one reason such as REGION_FULL.")
    Set<String> statuses = new LinkedHashSet<>();

    @Option(names = "--region", paramLabel = "NAME", description = "Only requests that name this region.")
    @Nullable
    String region;

    @Option(
            names = "--offset",
            paramLabel = "SIZE",
            converter = Sizes.class,
            description = "Only requests that wrote some of the region's bytes from here on.")
    @Nullable
    Long offset;

    @Option(
            names = "--length",
            paramLabel = "SIZE",
            converter = Sizes.class,
            description = "How many bytes those are. Default: to the end of the region.")
    @Nullable
    Long length;

    @Option(
            names = "--since",
            paramLabel = "WHEN",
            converter = TimeArguments.class,
            description = "Only from then on: 2026-03-01T09:30:00Z, or 5m for so long ago.")
    long since = Long.MIN_VALUE;

    @Option(names = "--before", paramLabel = "WHEN", converter = TimeArguments.class, description = "Only before then.")
    long before = Long.MAX_VALUE;

    /** @param mayBeNew whether to accept a name that does not exist yet */
    Filter filter(History history, boolean mayBeNew) throws IOException {
        for (String endpoint : endpoints) {
            Names.check("endpoint", endpoint);
            if (!mayBeNew) {
                TargetLocation.endpoint(new LocalTarget(history.target()), endpoint);
            }
        }
        if (region != null && !history.target().catalogue().hasHad(Names.check("region", region)) && !mayBeNew) {
            HistoryCommand.region(history, region);
        }
        if (since >= before) {
            throw new IllegalArgumentException("--since must be earlier than --before");
        }
        return new Filter(endpoints, chosen("op", ops, OpsTable.names()), statuses(), region, range(), since, before);
    }

    private Set<String> statuses() {
        List<String> causes = Stream.of(Status.values()).map(Status::name).toList();
        List<String> all = new ArrayList<>(List.of(RecordedRequest.APPLIED, RecordedRequest.PENDING, REFUSED));
        all.addAll(causes);
        Set<String> chosen = chosen("status", statuses, all);
        if (chosen.remove(REFUSED)) {
            chosen.addAll(causes);
        }
        return chosen;
    }

    private static Set<String> chosen(String kind, Set<String> written, List<String> all) {
        Set<String> chosen = new HashSet<>();
        for (String word : written) {
            chosen.add(all.stream()
                    .filter(word.strip()::equalsIgnoreCase)
                    .findFirst()
                    .orElseThrow(() -> new IllegalArgumentException(
                            "unknown " + kind + " " + Names.quote(word) + ": use " + String.join(", ", all))));
        }
        return chosen;
    }

    private @Nullable Range range() {
        if (region == null) {
            NetworkOptions.refuse("--offset", offset, "--region");
            NetworkOptions.refuse("--length", length, "--region");
        }
        if (offset == null && length == null) {
            return null;
        } else if (length != null && length == 0) {
            throw new IllegalArgumentException("--length must be at least 1");
        }
        long start = offset == null ? 0 : offset;
        return new Range(start, Math.min(length == null ? Long.MAX_VALUE : length, Long.MAX_VALUE - start));
    }
}
