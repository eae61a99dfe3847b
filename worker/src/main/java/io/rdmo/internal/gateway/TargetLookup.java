package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Denied;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;

final class TargetLookup {
    private TargetLookup() {}

    /** Rejects a target that was deleted and created again, since its generations now name other regions. */
    static TargetStore find(Directory directory, String name, long identity) throws IOException {
        return directory
                .findTarget(name)
                .filter(target -> target.control().identity() == identity)
                .orElseThrow(
                        () -> new Denied("the worker's target " + name + " is gone, or is another than before: what was"
                                + " enqueued is in its old directory, where rdmo inspect shows it; to go on, look the target and its"
                                + " regions up again"));
    }
}
