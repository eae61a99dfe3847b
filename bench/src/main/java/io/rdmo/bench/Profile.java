package io.rdmo.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.RecordingState;
import org.jspecify.annotations.Nullable;

/** A flight recording of one process through the timed rounds, if {@code --profile} has asked for one. */
final class Profile implements AutoCloseable {
    private static final String PREFIX = "rdmo.bench.profile";
    private static final String FIRST_ROUND = "rdmo.bench.profile.round";
    private static final Duration BETWEEN_SAMPLES = Duration.ofMillis(1);

    private final @Nullable Recording recording;
    private final int firstRound = Integer.getInteger(FIRST_ROUND, 0);

    Profile(Trial trial) throws IOException {
        String prefix = System.getProperty(PREFIX);
        if (prefix == null) {
            recording = null;
            return;
        }
        // Made before the warm-up, since setting the recorder up throws compiled code away.
        recording = new Recording();
        recording.setDestination(Path.of(prefix + "-" + trial.getClass().getSimpleName() + ".jfr"));
        recording.enable("jdk.ExecutionSample").withPeriod(BETWEEN_SAMPLES);
        recording.enable("jdk.CPUTimeSample").with("throttle", BETWEEN_SAMPLES.toMillis() + "ms");
        recording.enable("jdk.ObjectAllocationSample").withStackTrace();
        recording.enable("jdk.Compilation").withoutThreshold();
        recording.enable("jdk.Deoptimization").withStackTrace();
    }

    /** What makes a JVM, and those that it starts, record from that round on into files whose paths start so. */
    static List<String> flags(Path prefix, int firstRound) {
        return List.of(
                "-D" + PREFIX + "=" + prefix.toAbsolutePath(),
                "-D" + FIRST_ROUND + "=" + firstRound,
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:+DebugNonSafepoints");
    }

    void beforeRound(int number) {
        if (recording != null && number >= firstRound && recording.getState() == RecordingState.NEW) {
            recording.start();
        }
    }

    @Override
    public void close() {
        if (recording != null && recording.getState() == RecordingState.RUNNING) {
            recording.stop();
        }
    }
}
