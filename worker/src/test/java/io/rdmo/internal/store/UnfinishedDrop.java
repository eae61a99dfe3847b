package io.rdmo.internal.store;

import java.io.IOException;

/** What a process leaves that is killed while its drop of a region waits for the worker. */
public final class UnfinishedDrop {
    private UnfinishedDrop() {}

    public static void leave(TargetStore target, String region) throws IOException {
        target.catalogue().drop(region);
        target.announce();
    }
}
