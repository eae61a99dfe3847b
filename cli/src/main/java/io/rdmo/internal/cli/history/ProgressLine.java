package io.rdmo.internal.cli.history;

import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.history.ProgressListener;
import java.io.PrintStream;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** A progress bar on standard error, if that is a terminal. Appears only for a long job, and leaves no trace. */
final class ProgressLine implements ProgressListener, AutoCloseable {
    private static final long FIRST_NANOS = TimeUnit.MILLISECONDS.toNanos(300);
    private static final int EVERY_MILLIS = 100;
    private static final int STEPS = 100;
    private static final int WIDTH = 72;
    private static final int LONGEST_STAGE = 20;

    private final PrintStream err;
    private boolean isShown;
    private long dueAt = System.nanoTime() + FIRST_NANOS;
    private String stage = "";
    private @Nullable ProgressBar bar;

    /** Guarded by this, since the bar draws on a thread of its own. */
    private boolean isDrawing;

    static ProgressLine on(Terminal terminal, boolean isWanted) {
        boolean isDumb = terminal.variable("TERM").equals(Optional.of("dumb"));
        return new ProgressLine(terminal.err(), isWanted && Terminal.isScreen(2) && !isDumb);
    }

    ProgressLine(PrintStream err, boolean isShown) {
        this.err = err;
        this.isShown = isShown;
    }

    @Override
    public void begin(String next) {
        close();
        stage = next.substring(0, Math.min(next.length(), LONGEST_STAGE));
    }

    @Override
    public boolean isDue() {
        return isShown && System.nanoTime() - dueAt >= 0;
    }

    @Override
    public void reach(double fraction) {
        if (!isDue()) {
            return;
        }
        dueAt = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(EVERY_MILLIS);
        long step = Math.clamp((long) (fraction * STEPS), 0, STEPS);
        if (bar == null) {
            setDrawing(true);
            bar = new ProgressBarBuilder()
                    .setTaskName(stage)
                    .setInitialMax(STEPS)
                    .startsFrom(step, Duration.ZERO)
                    .setStyle(ProgressBarStyle.ASCII)
                    .setUpdateIntervalMillis(EVERY_MILLIS)
                    .setConsumer(new DelegatingProgressBarConsumer(this::draw, WIDTH))
                    .build();
        }
        bar.stepTo(step);
    }

    private synchronized void draw(String line) {
        if (isDrawing) {
            // With wrapping off, a narrow terminal cuts the line and does not scroll.
            err.print("\r\033[?7l" + line + "\033[?7h");
            err.flush();
        }
    }

    private synchronized void setDrawing(boolean drawing) {
        if (isDrawing && !drawing) {
            err.print("\r\033[K");
            err.flush();
        }
        isDrawing = drawing;
    }

    /** Clears the line for good, so that something else can be printed. */
    void finish() {
        isShown = false;
        close();
    }

    @Override
    public void close() {
        setDrawing(false);
        if (bar != null) {
            bar.close();
            bar = null;
        }
    }
}
