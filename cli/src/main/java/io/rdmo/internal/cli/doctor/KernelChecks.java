package io.rdmo.internal.cli.doctor;

import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The doctor's check of the kernel. */
final class KernelChecks {
    /** The newest system call that rdmo requires is statx. Open file description locks came earlier, in 3.15. */
    private static final int[] OLDEST = {4, 11};

    private static final Pattern VERSION = Pattern.compile("(\\d{1,4})\\.(\\d{1,4})");

    private KernelChecks() {}

    static Finding version(String release) {
        String needed = "Linux " + OLDEST[0] + "." + OLDEST[1] + " or later";
        Matcher numbers = VERSION.matcher(release);
        if (!numbers.lookingAt()) {
            return Finding.warn(
                    "kernel", "its release, " + release + ", gives no version", "make sure that it is " + needed);
        }
        int[] version = {Integer.parseInt(numbers.group(1)), Integer.parseInt(numbers.group(2))};
        return Arrays.compare(version, OLDEST) >= 0
                ? Finding.ok("kernel", "Linux " + release)
                : Finding.fail(
                        "kernel", "Linux " + release + " lacks system calls that rdmo needs", "run it on " + needed);
    }
}
