package io.rdmo.internal.monitor;

import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Directory;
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

/**
 * Gathers the figures for a page of metrics from the meters and the directory, under a bounded number of labels. Only
 * the metrics thread uses a scraper.
 */
final class Scraper {
    static final int NAMED_TARGETS = 64;
    static final int NAMED_RINGS = 256;

    /** The label shared by all targets or rings that are not named. No real name can contain parentheses. */
    static final String OTHER = "(other)";

    record Row(Totals totals, TargetGauges gauges) {}

    record Ring(String target, String name) {}

    /** {@code rings} maps each ring to its fill ratio, from 0 to 1. */
    record Scrape(Map<String, Row> targets, Map<Ring, Double> rings, long diskFreeBytes, long diskBytes) {}

    private final Directory directory;
    private final BacklogMeter backlogs = new BacklogMeter();

    /** A ring keeps its label for as long as its file can be read. */
    private final Set<Ring> namedRings = new HashSet<>();

    Scraper(Directory directory) {
        this.directory = directory;
    }

    /** The meters must come in the same order each time, so that no count moves to another label. */
    Scrape scrape(List<TargetMeter> meters) {
        Map<String, Row> rows = new LinkedHashMap<>();
        Map<Ring, Double> fills = new LinkedHashMap<>();
        backlogs.beginScrape();
        for (TargetMeter meter : meters) {
            Row row = rows.computeIfAbsent(
                    rows.size() < NAMED_TARGETS ? meter.target : OTHER, _ -> new Row(new Totals(), new TargetGauges()));
            meter.addTo(row.totals);
            row.gauges.haltedTargets += read(meter.target, row.gauges, fills) ? 0 : 1;
        }
        return new Scrape(
                rows,
                label(fills),
                directory.path().toFile().getUsableSpace(),
                directory.path().toFile().getTotalSpace());
    }

    /** Returns false if the target is halted or held, or cannot be read. */
    private boolean read(String name, TargetGauges gauges, Map<Ring, Double> fills) {
        try {
            TargetStore target = directory.findTarget(name).orElse(null);
            if (target == null) {
                return false;
            }
            Control control = target.control();
            gauges.pausedTargets += control.isPaused() ? 1 : 0;
            for (String endpoint : target.endpointNames()) {
                backlogs.add(target.endpoint(endpoint), gauges);
            }
            for (StoredRegion region : target.catalogue().listHere()) {
                if (region.isRing()) {
                    fills.putAll(fill(name, region));
                }
            }
            return !control.isHeld() && control.haltReason().get().isEmpty();
        } catch (IOException | InternalError damaged) {
            return false;
        }
    }

    private static Map<Ring, Double> fill(String target, StoredRegion region) {
        try (RingFile ring = RingFile.confined(region)) {
            return Map.of(new Ring(target, region.name()), (double) ring.heldBytes() / ring.capacity());
        } catch (IOException | InternalError damagedOrGone) {
            return Map.of();
        }
    }

    private Map<Ring, Double> label(Map<Ring, Double> fills) {
        namedRings.retainAll(fills.keySet());
        Map<Ring, Double> labelled = new HashMap<>();
        fills.forEach((ring, fill) -> {
            if (namedRings.size() < NAMED_RINGS) {
                namedRings.add(ring);
            }
            labelled.merge(namedRings.contains(ring) ? ring : new Ring(OTHER, OTHER), fill, Math::max);
        });
        return labelled;
    }
}
