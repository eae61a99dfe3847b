package io.rdmo.internal.worker;

import io.rdmo.internal.monitor.TargetMeter;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One spell of serving a target, from its recovery to a failure or the worker's stop. The supervisor owns it. */
final class Shift implements AutoCloseable {
    /** Nobody announces that a writer has gone, so surveys also come unasked: ever more seldom while all is quiet. */
    private static final long SURVEY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long QUIET_SURVEY_NANOS = TimeUnit.SECONDS.toNanos(8);

    private final Control control;
    private final EngineThread thread;
    private final FileJournal journal;
    private final Surveyor surveyor;
    private final ServedTarget served;
    private long surveyedAt = System.nanoTime();
    private long surveyNanos = SURVEY_NANOS;
    private long newestEntry;

    /** The survey that has been offered, until it is seen to have been taken in. */
    private @Nullable Survey out;

    private @Nullable Throwable failure;
    private boolean isStopping;

    Shift(TargetStore target, EngineThread thread, Services services, Retention retention, @Nullable TargetMeter meter)
            throws IOException {
        this.thread = thread;
        control = target.control();
        Holds.beforeWriting(target, services.settings().sync());
        journal = new FileJournal(
                target, services.settings(), services.chores(), services.journalThreads(), retention::request);
        try {
            surveyor = new Surveyor(target, services, journal, retention);
        } catch (IOException | RuntimeException e) {
            journal.close();
            throw e;
        }
        try {
            out = surveyor.survey();
            served = new ServedTarget(target, journal, out, services, thread.bell, meter);
        } catch (IOException | RuntimeException e) {
            surveyor.close();
            journal.close();
            throw e;
        }
        target.assignEngine(thread.number);
        thread.add(served);
    }

    /** Whether {@link #tend} has something to do that cannot wait. */
    boolean needsTending() {
        return served.isStopped() || (!isStopping && served.takesSurvey() && (out != null || surveyor.isBehind()));
    }

    /** Whether the engine has recovered, and taken in a survey. */
    boolean isSettled() {
        return out == null && failure == null;
    }

    void tend(EventLog events) {
        if (failure != null || !served.takesSurvey()) {
            return;
        }
        try {
            if (out != null) {
                noteSurvey(events);
                surveyor.tidy();
            } else if (surveyor.isBehind() || isSurveyDue()) {
                surveyNanos = surveyor.isBehind() || hasWorked()
                        ? SURVEY_NANOS
                        : Math.min(2 * surveyNanos, QUIET_SURVEY_NANOS);
                newestEntry = control.newestEntry();
                out = surveyor.survey();
                served.offer(out);
                surveyedAt = System.nanoTime();
                thread.bell.ring();
            }
        } catch (IOException | RuntimeException | InternalError e) {
            failure = e;
            requestStop();
        }
    }

    void requestStop() {
        isStopping = true;
        served.requestStop();
        thread.bell.ring();
    }

    /** Whether the engine's thread has let go of it. */
    boolean isStopped() {
        return served.isStopped();
    }

    /** Whether it serves no endpoint, and has nothing more to look at. */
    boolean isIdle() {
        return isSettled() && surveyor.isIdle();
    }

    /** Records what the last survey changed, if the engine has taken that in. */
    void noteSurvey(EventLog events) {
        if (out != null && served.takesSurvey()) {
            events.taken(out, served.surveyedAfter());
            out = null;
        }
    }

    private boolean isSurveyDue() {
        return System.nanoTime() - surveyedAt >= (hasWorked() ? SURVEY_NANOS : surveyNanos);
    }

    private boolean hasWorked() {
        return control.newestEntry() != newestEntry;
    }

    /** What ended the shift, once the engine's thread has let go of it. */
    @Nullable
    Throwable ending() {
        if (!served.isStopped()) {
            return null;
        }
        return failure != null ? failure : served.failure();
    }

    /** Call once it has ended, or its thread has. */
    @Override
    public void close() {
        thread.remove(served);
        served.close();
        surveyor.close();
        journal.close();
    }
}
