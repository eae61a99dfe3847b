package io.rdmo.internal.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.journal.JournalReader.Entry;
import io.rdmo.internal.memory.RegionShape;
import java.util.List;
import org.junit.jupiter.api.Test;

class ExpectedBytesTest {
    /** As when an owner clears a histogram after every flush. */
    @Test
    void itKeepsNoMoreChangedWordsThanTheLimitNeeds() {
        RegionShape region = new RegionShape(1, 800, RegionShape.Kind.PLAIN);
        GroupRecord record = new GroupRecord(List.of(), List.of(region), List.of(), List.of(), List.of());
        ExpectedBytes expectation = new ExpectedBytes(region, new Range(0, 800), true, Long.MAX_VALUE, 250);

        for (int group = 1; group <= 300; group++) {
            expectation.wants(new Entry(group, 0, true, record), new Bookmark(group, new long[0]));
            for (int offset = 0; offset < 800; offset += Long.BYTES) {
                expectation.found(1, offset, group);
            }
        }

        assertThat(expectation.touches()).map(touch -> touch.group().position()).containsExactly(300L, 299L, 298L);
        assertThat(expectation.hasForgottenTouches()).isTrue();
    }
}
