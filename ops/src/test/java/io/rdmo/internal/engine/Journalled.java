package io.rdmo.internal.engine;

import io.rdmo.internal.harness.Rig;
import java.util.List;

/** Reads a rig's journal. */
final class Journalled {
    private Journalled() {}

    static List<GroupRecord> groups(Rig rig) {
        return rig.journal().records().stream().map(GroupRecord::read).toList();
    }

    static List<Long> requestsByGroup(Rig rig) {
        return groups(rig).stream()
                .map(group ->
                        group.runs().stream().mapToLong(GroupRecord.Run::count).sum())
                .toList();
    }
}
