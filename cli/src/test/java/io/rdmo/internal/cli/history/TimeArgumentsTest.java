package io.rdmo.internal.cli.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimeArgumentsTest {
    @ParameterizedTest
    @CsvSource({
        "2026-03-01T09:30:00.125Z, 2026-03-01T09:30:00.125Z",
        "2026-03-01t09:30:00z, 2026-03-01T09:30:00Z",
        "2026-03-01 09:30, 2026-03-01T09:30:00Z",
        "2026-03-01T09:30:07+02:00, 2026-03-01T07:30:07Z",
        "2026-03-01T09:30:07-0130, 2026-03-01T11:00:07Z",
        "2026-03-01, 2026-03-01T00:00:00Z"
    })
    void aMomentIsInUtcUnlessItSays(String written, Instant meant) {
        assertThat(new TimeArguments().convert(written)).isEqualTo(meant.toEpochMilli());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "yesterday", "-5m", "5", "2026-13-01", "01-03-2026", "+999999999-01-01", "2026-03-01T25:00"})
    void anythingElseIsRefused(String written) {
        assertThatThrownBy(() -> new TimeArguments().convert(written)).hasMessageContaining("is not a moment");
    }
}
