package io.rdmo.internal.harness;

import io.rdmo.internal.engine.Regions;
import io.rdmo.internal.memory.RegionShape;
import java.util.List;
import java.util.Set;

/** A view of a target's regions. It is out of date for any generation from {@code unseenFrom} on. */
public record FakeRegions(List<RegionShape> live, Set<Integer> replaced, int unseenFrom) implements Regions {
    @Override
    public Absence absence(int generation) {
        if (generation >= unseenFrom) {
            return Absence.NOT_SEEN_YET;
        }
        return replaced.contains(generation) ? Absence.REPLACED : Absence.UNKNOWN;
    }
}
