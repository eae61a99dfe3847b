package io.rdmo.internal.resp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class OpenSetTest {
    private final List<String> closed = new ArrayList<>();

    private final class Named extends OpenSet.Member {
        final String name;

        Named(String name) {
            if (name.isEmpty()) {
                throw new IllegalArgumentException("no name");
            }
            this.name = name;
        }

        @Override
        boolean isStale() {
            return false;
        }

        @Override
        void close() {
            closed.add(name);
        }
    }

    private OpenSet<String, Named> two(Duration patience) {
        OpenSet<String, Named> set =
                new OpenSet<>("endpoints", 2, new Limits(1, patience, patience, Duration.ofHours(1)), Named::new);
        assertThatThrownBy(() -> set.lock("")).hasMessage("no name");
        set.lock("a").unlock();
        set.lock("b").unlock();
        return set;
    }

    @Test
    void pastTheLimitAnOpenIsRefusedUntilOneIsClosed() {
        OpenSet<String, Named> set = two(Duration.ofHours(1));
        assertThatThrownBy(() -> set.lock("c")).hasMessageStartingWith("UNAVAILABLE TOO_MANY_OPEN 2 endpoints");
        set.close("a");
        assertThat(set.lock("c").name).isEqualTo("c");
        assertThat(closed).containsExactly("a");
    }

    @Test
    void thoseThatNoCommandCanBeWaitingForMakeRoom() {
        assertThat(two(Duration.ZERO).lock("c").name).isEqualTo("c");
        assertThat(closed).containsExactlyInAnyOrder("a", "b");
    }
}
