package io.rdmo.internal.worker;

import io.rdmo.internal.os.Boot;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;

/**
 * Notices when the machine has restarted over writes that were never forced. A worker that does not force its groups
 * leaves the boot's id on disk before its first write, and takes it away only after it has forced everything.
 */
final class Reboots {
    private Reboots() {}

    /** Returns whether it has just put the target on hold. */
    static boolean holdIfUnclean(TargetStore target) throws IOException {
        Control control = target.control();
        long unforced = control.unforcedBoot();
        if (unforced == 0 || unforced == Boot.id()) {
            return false;
        }
        target.hold(Hold.REBOOT);
        new Salvage(target, _ -> {}).skipGroupThatOutlivedItsBatches();
        control.setUnforcedBoot(0);
        return true;
    }

    static void beforeWriting(TargetStore target, boolean sync) throws IOException {
        if (sync) {
            // A group that is forced must not rest on one that an earlier worker left unforced.
            afterWriting(target);
        } else if (target.control().unforcedBoot() == 0) {
            target.control().setUnforcedBoot(Boot.id());
        }
    }

    static void afterWriting(TargetStore target) throws IOException {
        if (target.control().unforcedBoot() == Boot.id()) {
            target.force();
            target.control().setUnforcedBoot(0);
        }
    }
}
