package io.rdmo.internal.store;

/**
 * Why a target's memory may not match the requests that have run. A held target runs nothing, not even recovery, until
 * an operator has checked the target and lifts the hold.
 */
public enum Hold {
    REBOOT(
            2,
            "the machine restarted before the target's last writes were forced to disk, so its regions may have lost some"),
    COPY(4, "the target's files were copied or restored at different moments, so its regions may not match its queues"),
    FAILED_FORCE(
            8,
            "the disk failed to take the target's writes, and Linux does not try again, so its regions may lose some");

    /** The hold's bit in the control file. */
    final int bit;

    private final String cause;

    Hold(int bit, String cause) {
        this.bit = bit;
        this.cause = cause;
    }

    /** The cause and the way out. */
    public String explain() {
        return cause + ": check them, then run rdmo resume";
    }
}
