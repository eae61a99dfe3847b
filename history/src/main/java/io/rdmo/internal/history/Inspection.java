package io.rdmo.internal.history;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.history.RecordedRequest.Effect;
import io.rdmo.internal.journal.JournalReader.Entry;
import io.rdmo.internal.ops.Description;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.StatusCodes;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.EndpointStore;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Reports the recorded requests one by one, in the order they ran, with what happened between them. */
public final class Inspection {
    public interface Listener {
        void request(RecordedRequest recorded) throws IOException;

        void notice(Notice notice) throws IOException;

        /** Whether the listener will look requests up again, so that history must not expire behind the walk. */
        default boolean looksBack() {
            return false;
        }

        /** Whether the listener wants no more. */
        default boolean isOver() {
            return false;
        }
    }

    private final History history;
    private final Filter filter;
    private final Listener listener;
    private final RegionNames regions;
    private final JournalWalk walk;
    private final NoticeSource notices;
    private final Observer observer = new Observer();
    private long end;
    private boolean hasGap;

    public Inspection(History history, Filter filter, Listener listener) throws IOException {
        this.history = history;
        this.filter = filter;
        this.listener = listener;
        regions = new RegionNames(history);
        walk = new JournalWalk(history);
        notices = new NoticeSource(history);
    }

    /** Reports what has run since the last call. A group that is being written is left for a later call. */
    public void catchUp() throws IOException {
        walkTo(history.settled(history.newest()));
    }

    /** Reports the rest: what has run, and then the pending requests, an endpoint at a time. */
    public void finish() throws IOException {
        walkTo(history.newest());
        reportPending();
    }

    private void walkTo(long position) throws IOException {
        end = position;
        notices.refresh();
        walk.to(end, observer);
        report(notices.before(end + 1, Long.MAX_VALUE));
    }

    private void reportPending() throws IOException {
        for (String name : history.target().endpointNames()) {
            if (filter.allowsEndpoint(name) && filter.allowsStatus(RecordedRequest.PENDING) && !listener.isOver()) {
                try {
                    reportPending(history.target().endpoint(name));
                } catch (Damage damage) {
                    history.requireRetained();
                    observer.lost(LocatedGap.of("endpoint " + name + ": " + damage.getMessage(), LocatedGap.NO_REGION));
                } catch (NoSuchFileException dropped) {
                    // A dropped endpoint has nothing pending.
                }
            }
        }
    }

    private void reportPending(EndpointStore endpoint) throws IOException {
        try (Counters counters = endpoint.counters()) {
            Progress done = history.progressAtStart(counters.id());
            walk.update(counters, history.newestAtStart(), done);
            BatchCursor cursor = new BatchCursor(counters.id());
            try (BacklogReader backlog = new BacklogReader(endpoint, counters, done)) {
                while (!listener.isOver() && backlog.next(cursor)) {
                    cursor.skipTo(done.sequence + 1);
                    if (cursor.isGap() && !cursor.isDone()) {
                        String why = "they were lost to damage, and skipped";
                        observer.lost(new LocatedGap(
                                endpoint.name(), cursor.sequence(), cursor.lastSequence(), why, LocatedGap.NO_REGION));
                        continue;
                    }
                    for (; !cursor.isDone() && !listener.isOver(); cursor.advance(1)) {
                        reportIfWanted(
                                counters.id(),
                                cursor,
                                cursor.timeMillis(),
                                RecordedRequest.PENDING,
                                List.of(),
                                OptionalLong.empty());
                    }
                }
            }
        }
    }

    /** Whether the inspection has met a gap, shown or not. */
    public boolean hasGap() {
        return hasGap;
    }

    private void reportIfWanted(
            long endpoint,
            BatchCursor request,
            long timeMillis,
            String status,
            @Nullable List<Effect> effects,
            OptionalLong answer)
            throws IOException {
        if (filter.allowsKind(request.op(), status) && filter.allowsTime(timeMillis)) {
            Origin writer = history.writerOf(endpoint, request.position());
            RecordedRequest recorded = new RecordedRequest(
                    endpoint, history.nameOf(endpoint), writer, timeMillis, status, request, effects, answer);
            if (isInPlace(recorded)) {
                listener.request(recorded);
            }
        }
    }

    private boolean isInPlace(RecordedRequest recorded) {
        if (filter.region() == null) {
            return true;
        } else if (filter.range() == null) {
            Description description = recorded.describe(regions);
            return description != null && description.names(this::isWanted);
        }
        for (Effect effect : Objects.requireNonNullElse(recorded.effects(), List.<Effect>of())) {
            if (filter.allows(effect, regions)) {
                return true;
            }
        }
        return false;
    }

    private boolean isWanted(int generation) {
        return regions.nameOf(generation).equals(filter.region());
    }

    /** A gap is reported whatever the filter, since it may have held a request that matches. */
    private void report(List<Notice> due) throws IOException {
        for (Notice notice : due) {
            hasGap |= notice.gap() != null;
            boolean isWanted = filter.allowsNotices()
                    && filter.allowsTime(notice.timeMillis())
                    && (notice.endpoint() == null || filter.allowsEndpoint(notice.endpoint()));
            if (isWanted || notice.gap() != null) {
                listener.notice(notice);
            }
        }
    }

    private final class Observer implements WalkListener {
        private final List<Effect> effects = new ArrayList<>();
        private OptionalLong answer = OptionalLong.empty();
        private long timeMillis;
        private boolean isFinished;
        private boolean isWanted;

        @Override
        public boolean isOver() {
            return listener.isOver();
        }

        @Override
        public boolean wants(Entry group, Bookmark bookmark) throws IOException {
            reach(group);
            return filter.allowsTime(timeMillis);
        }

        @Override
        public void abandoned(Entry group) throws IOException {
            reach(group);
        }

        private void reach(Entry group) throws IOException {
            timeMillis = group.timeMillis();
            isFinished = group.published() || group.position() < end;
            if (!listener.looksBack()) {
                history.releaseBefore(group.position());
            }
            report(notices.before(group.position(), timeMillis));
        }

        @Override
        public int most(long endpoint, long sequence) throws IOException {
            isWanted = filter.allowsEndpoint(history.nameOf(endpoint));
            return isWanted ? 1 : ALL;
        }

        @Override
        public void wrote(int generation, long offset, MemorySegment source, long sourceOffset, int length) {
            effects.add(new Effect(generation, offset, length, null));
        }

        @Override
        public void stored(int generation, long offset, long value) {
            effects.add(new Effect(generation, offset, Long.BYTES, value));
        }

        @Override
        public void answered(long value) {
            answer = OptionalLong.of(value);
        }

        @Override
        public void ran(long endpoint, BatchCursor first, int count, int status, boolean isPlaced) throws IOException {
            if (isWanted) {
                String word = status == GroupRecord.APPLIED
                        ? RecordedRequest.APPLIED
                        : StatusCodes.statusOf(status).name();
                reportIfWanted(
                        endpoint,
                        first,
                        timeMillis,
                        isFinished ? word : RecordedRequest.PENDING,
                        isPlaced ? effects : null,
                        isPlaced ? answer : OptionalLong.empty());
            }
            answer = OptionalLong.empty();
            effects.clear();
        }

        @Override
        public void lost(LocatedGap gap) throws IOException {
            report(List.of(Notice.of(gap, timeMillis)));
        }
    }
}
