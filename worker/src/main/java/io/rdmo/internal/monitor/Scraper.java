package io.rdmo.internal.monitor;

import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.NamedReaders;
import io.rdmo.internal.store.ReaderStatus;
import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;

/**
 * Gathers the figures for a page of metrics from the meters and the directory, under a bounded number of labels. Only
 * the metrics thread uses a scraper.
 */
final class Scraper {
    static final int NAMED_TARGETS = 64;
    static final int NAMED_RINGS = 256;
    static final int NAMED_READERS = 512;

    /** The label shared by all targets or rings that are not named. No real name can contain parentheses. */
    static final String OTHER = "(other)";

    record Row(Totals totals, TargetGauges gauges) {}

    record Ring(String target, String name) {}

    record Reader(Ring ring, String name) {}

    /** @param isWaitedFor whether the reader's ring is full, and waits for this reader */
    record Lag(long bytes, boolean isWaitedFor) {
        Lag worse(Lag other) {
            return new Lag(Math.max(bytes, other.bytes), isWaitedFor || other.isWaitedFor);
        }
    }

    /** {@code rings} maps each ring to its fill ratio, from 0 to 1. */
    record Scrape(
            Map<String, Row> targets,
            Map<Ring, Double> rings,
            Map<Reader, Lag> readers,
            long diskFreeBytes,
            long diskBytes) {}

    private final Directory directory;
    private final BacklogMeter backlogs = new BacklogMeter();

    /** A ring keeps its label for as long as its file can be read. */
    private final Set<Ring> namedRings = new HashSet<>();

    private final Set<Reader> namedReaders = new HashSet<>();

    Scraper(Directory directory) {
        this.directory = directory;
    }

    /** The meters must come in the same order each time, so that no count moves to another label. */
    Scrape scrape(List<TargetMeter> meters) {
        Map<String, Row> rows = new LinkedHashMap<>();
        Map<Ring, Double> fills = new LinkedHashMap<>();
        Map<Reader, Lag> lags = new LinkedHashMap<>();
        backlogs.beginScrape();
        for (TargetMeter meter : meters) {
            Row row = rows.computeIfAbsent(
                    rows.size() < NAMED_TARGETS ? meter.target : OTHER, _ -> new Row(new Totals(), new TargetGauges()));
            meter.addTo(row.totals);
            row.gauges.haltedTargets += read(meter.target, row.gauges, fills, lags) ? 0 : 1;
        }
        return new Scrape(
                rows,
                label(fills, namedRings, NAMED_RINGS, new Ring(OTHER, OTHER), Math::max),
                label(lags, namedReaders, NAMED_READERS, new Reader(new Ring(OTHER, OTHER), OTHER), Lag::worse),
                directory.path().toFile().getUsableSpace(),
                directory.path().toFile().getTotalSpace());
    }

    /** Returns false if the target is halted or held, or cannot be read. */
    private boolean read(String name, TargetGauges gauges, Map<Ring, Double> fills, Map<Reader, Lag> lags) {
        try {
            TargetStore target = directory.findTarget(name).orElse(null);
            if (target == null) {
                return false;
            }
            Control control = target.control();
            gauges.pausedTargets += control.isPaused() ? 1 : 0;
            Set<Integer> fullRings = new HashSet<>();
            for (String endpoint : target.endpointNames()) {
                backlogs.add(target.endpoint(endpoint), gauges, fullRings);
            }
            for (StoredRegion region : target.catalogue().list()) {
                if (region.isRing() && region.isWithinReach()) {
                    boolean isFull = fullRings.contains(region.generation());
                    readRing(new Ring(name, region.name()), region, isFull, fills, lags);
                }
            }
            return !control.isHeld() && control.haltReason().get().isEmpty();
        } catch (IOException | InternalError damaged) {
            return false;
        }
    }

    private static void readRing(
            Ring label, StoredRegion region, boolean isFull, Map<Ring, Double> fills, Map<Reader, Lag> lags) {
        try (RingFile ring = RingFile.confined(region)) {
            fills.put(label, (double) ring.heldBytes() / ring.capacity());
            List<ReaderStatus> readers = NamedReaders.list(ring);
            List<ReaderStatus> waitedFor = isFull ? ReaderStatus.slowest(readers) : List.of();
            for (ReaderStatus reader : readers) {
                lags.put(new Reader(label, reader.name()), new Lag(reader.lagBytes(), waitedFor.contains(reader)));
            }
        } catch (IOException | InternalError | IllegalStateException damagedOrGone) {
            // The status command names the damage. Memory that this process exposes can be freed at any moment.
        }
    }

    /** Keeps up to {@code limit} keys, those already named first, and merges the rest under {@code other}. */
    private static <K, V> Map<K, V> label(Map<K, V> values, Set<K> named, int limit, K other, BinaryOperator<V> merge) {
        named.retainAll(values.keySet());
        Map<K, V> labelled = new HashMap<>();
        values.forEach((key, value) -> {
            if (named.size() < limit) {
                named.add(key);
            }
            labelled.merge(named.contains(key) ? key : other, value, merge);
        });
        return labelled;
    }
}
