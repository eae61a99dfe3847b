package io.rdmo.it.mishap;

import static io.rdmo.it.mishap.Model.TARGET;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.it.mishap.Model.Item;
import java.util.List;

/**
 * What an operator does, the errors that this may or must cause, and what their advice is. Each starts with all parties
 * running and a recent backup, and leaves a directory that must then become exact with no further error.
 */
enum Mishap {
    REMOVE_DIRECTORY(storm -> {
        storm.load();
        storm.expect(Storm.GONE);
        storm.host.run(removal(storm.directory));
        storm.awaitWorkersError();
        storm.requireProducersToFail();
        storm.restore();
    }),
    REPLACE_DIRECTORY_AND_START_A_SECOND_WORKER(storm -> {
        storm.host.run("cp -a backup next");
        storm.load();
        storm.expect(Storm.GONE);
        storm.host.run("mv " + storm.directory + " old; mv next " + storm.directory);
        storm.startSuccessor();
        storm.requireProducersToFail();
        storm.closeClients();
        storm.host.run("rm -r old");
        storm.noteRestore();
    }),
    MOVE_BUSY_DIRECTORY(storm -> {
        storm.load();
        storm.expect(Storm.GONE);
        move(storm, "mv");
        storm.awaitWorkersError();
        storm.closeClients();
    }),
    MOVE_STOPPED_DIRECTORY(storm -> {
        storm.stopWithBacklog();
        move(storm, "mv");
    }),
    COPY_STOPPED_DIRECTORY(storm -> {
        storm.load();
        storm.closeClients();
        storm.stopWorker();
        move(storm, "cp -a");
        storm.letRingRepeat();
    }),
    COPY_BUSY_DIRECTORY(storm -> {
        storm.load();
        // It complains of a file that goes while it copies.
        storm.host.run("cp -a " + storm.directory + " copy || test -d copy");
        storm.killWorker();
        storm.closeClients();
        storm.host.run("rm -r " + storm.directory + "; mv copy " + storm.directory);
        storm.forgetEnqueued();
        storm.expect("held.*copied|is damaged|is missing");
        storm.requireError();
        assertThat(storm.rdmo("status")).containsPattern("held.*copied");
        storm.restore();
    }),
    COPY_DIRECTORY_OF_A_KILLED_WORKER(storm -> {
        storm.load();
        storm.killWorker();
        storm.closeClients();
        move(storm, "cp -a");
        liftHold(storm, "copied");
    }),
    RESTORE_COPY(storm -> {
        storm.load();
        storm.closeClients();
        storm.stopWorker();
        storm.noteBackup();
        storm.host.run("rm -r backup; cp -a " + storm.directory + " backup");
        runOn(storm);
        storm.restore();
    }),
    RESTORE_EXPORT(storm -> {
        runOn(storm);
        storm.restore();
    }),

    REMOVE_TARGET_AND_RESTORE_IT_BESIDE_THE_WORKER(storm -> {
        storm.load();
        storm.expect(Storm.GONE);
        storm.host.run(removal(storm.inTarget("")));
        storm.requireProducersToFail();
        storm.closeClients();
        storm.host.run("cp -a backup/targets/" + TARGET + " next; mv -T next " + storm.inTarget(""));
        storm.noteRestore();
    }),
    MOVE_TARGET_AWAY_AND_BACK(storm -> {
        storm.load();
        storm.expect(Storm.GONE);
        storm.host.run("mv " + storm.inTarget("") + " away");
        storm.requireProducersToFail();
        storm.closeClients();
        storm.host.run("mv -T away " + storm.inTarget(""));
    }),
    COPY_TARGET_BESIDE_ITSELF(storm -> {
        storm.load();
        storm.host.run("cd " + storm.directory + "/targets; cp -a " + TARGET + " .twin || true; mv .twin twin");
        eventually().until(() -> storm.rdmo(0, "status --target twin").contains("held"));
        assertThat(storm.endsInError()).isFalse();
        storm.rdmo(0, "target drop twin --force");
    }),
    DROP_TARGET_AND_MAKE_IT_AGAIN(storm -> {
        storm.settle();
        storm.closeClients();
        storm.rdmo(0, "target drop " + TARGET);
        storm.makeTarget();
        storm.load();
    }),

    COPY_ENDPOINT_BESIDE_ITSELF(storm -> {
        storm.load();
        storm.host.run("cd " + storm.inTarget("endpoints") + "; cp -a p0 .twin || true; mv .twin a-twin");
        if (storm.random.nextBoolean()) {
            storm.killWorker();
        }
        assertThat(storm.endsInError()).isFalse();
        eventually().untilAsserted(() -> assertThat(storm.rdmo("status")).containsPattern("a-twin.*is a copy"));
        storm.rdmo("endpoint drop a-twin --force");
    }),
    REMOVE_ENDPOINT(storm -> {
        storm.load();
        storm.expect(Storm.GONE);
        storm.host.run(removal(storm.inTarget("endpoints/p0") + " " + storm.inTarget("endpoints/p1")));
        storm.requireProducersToFail();
        storm.restore();
    }),
    RESTORE_ONE_ENDPOINT(storm -> restorePart(storm, "endpoints/p0")),
    RESTORE_ONE_FILE(storm -> restorePart(storm, storm.oneOf(List.of("endpoints/p1/counters", "control")))),

    REMOVE_FILE(storm -> {
        storm.stopWithBacklog();
        String file = new Spoiler(storm).anyFile();
        storm.host.run("mv " + file + " away");
        storm.expect(nameOf(file));
        boolean isNeeded = storm.endsInError();
        storm.host.run(isNeeded ? "mv away " + file : "rm away");
        storm.closeClients();
        if (!isNeeded) {
            storm.restore();
        }
    }),
    FLIP_BIT_IN_COUNTERS(storm -> flip(storm, "endpoints/p" + storm.random.nextInt(Model.PRODUCERS) + "/counters")),
    FLIP_BIT_IN_CONTROL(storm -> flip(storm, "control")),
    FLIP_BIT_IN_ANOTHER_FILE(storm -> flip(storm, storm.oneOf(List.of("journal", "journal", "catalogue", "events")))),
    FLIP_BIT_IN_BACKLOG_AND_SKIP_IT(storm -> {
        storm.settle();
        storm.stopWithBacklog();
        int number = storm.goal() - storm.random.nextInt(30, 200);
        new Spoiler(storm).flipIn(new Item(0, number));
        int first = storm.checkpoints(0).floor(number);
        int end = storm.checkpoints(0).higher(number);
        storm.expect("fails its checksum.*--skip-damage|refused: MALFORMED");
        storm.requireError();
        storm.closeConsumer();
        storm.rdmo("resume --skip-damage");
        storm.settleWithout((producer, item) -> producer == 0 && item >= first && item < end);
        assertThat(storm.hasHeard("MALFORMED")).as("a flush reports the loss").isTrue();
        storm.restore();
    }),

    FILL_DISK(storm -> {
        storm.load();
        storm.expect("No space left");
        storm.host.run("cat /dev/zero >filler 2>/dev/null || true");
        storm.killAnyone();
        storm.start();
        storm.closeClients();
        storm.load();
        storm.endsInError();
        storm.host.run("rm filler");
    }),

    REBOOT_UNCLEANLY(storm -> {
        storm.load();
        storm.killEveryone();
        storm.host.changeBootId();
        liftHold(storm, "restarted");
    }),
    REBOOT_UNDER_SYNC(storm -> {
        storm.stopWorker();
        storm.isSync = true;
        storm.start();
        storm.load();
        storm.settle();
        storm.load();
        storm.killEveryone();
        storm.host.changeBootId();
        storm.isSync = false;
    }),
    REBOOT_CLEANLY(storm -> {
        storm.load();
        storm.closeClients();
        storm.stopWorker();
        storm.killEveryone();
        storm.host.changeBootId();
    }),
    PRODUCER_WITH_A_BOOT_ID_OF_ITS_OWN(storm -> {
        storm.load();
        storm.restartProducerInContainer();
        storm.load();
        storm.killWorker();
        storm.settle();
        storm.killProducerInContainer();
    });

    @FunctionalInterface
    interface Steps {
        void take(Storm storm) throws Exception;
    }

    @SuppressWarnings("ImmutableEnumChecker") // Each is a lambda with no state.
    final Steps steps;

    Mishap(Steps steps) {
        this.steps = steps;
    }

    private static String nameOf(String file) {
        return file.substring(file.lastIndexOf('/') + 1);
    }

    /** A busy process can add a file to a folder that {@code rm} has just emptied. */
    private static String removal(String paths) {
        return "until rm -rf " + paths + "; do :; done";
    }

    /** Takes the directory to another name with that command. */
    private static void move(Storm storm, String command) throws Exception {
        String other = storm.directory.equals("state") ? "elsewhere" : "state";
        storm.host.run(command + " " + storm.directory + " " + other + "; rm -rf " + storm.directory);
        storm.directory = other;
    }

    /** Applies and consumes more than any backup has. */
    private static void runOn(Storm storm) throws Exception {
        storm.start();
        storm.load();
        storm.settle();
    }

    /** For a hold over files that in truth have lost nothing, and so must become exact once it is lifted. */
    private static void liftHold(Storm storm, String cause) throws Exception {
        storm.letRingRepeat();
        storm.expect("held.*" + cause + ".*rdmo resume");
        storm.requireError();
        storm.rdmo("resume");
        storm.closeClients();
    }

    /** Puts back an older copy of one file or folder of the target, and of nothing else. */
    private static void restorePart(Storm storm, String part) throws Exception {
        storm.stopWithBacklog();
        storm.host.run("cp -a " + storm.inTarget(part) + " older");
        runOn(storm);
        storm.stopWithBacklog();
        storm.host.run("rm -r " + storm.inTarget(part) + "; mv older " + storm.inTarget(part));
        storm.forgetEnqueued();
        storm.expect("restored from an older copy|held.*restored");
        storm.endsInError();
        storm.restore();
    }

    /** A restore follows even when there was no error, since damage to history shows only when history is read. */
    private static void flip(Storm storm, String part) throws Exception {
        storm.stopWithBacklog();
        String file = new Spoiler(storm).flipIn(part);
        storm.expect(nameOf(file));
        storm.endsInError();
        storm.restore();
    }
}
