package io.rdmo.internal.cli.base;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

class UnitsTest {
    @ParameterizedTest
    @CsvSource({
        "0, 0",
        "4096, 4096",
        "10B, 10",
        "0x1F, 31",
        "64k, 65536",
        "64K, 65536",
        "64KiB, 65536",
        "64 KiB, 65536",
        "64kB, 64000",
        "1.5m, 1572864",
        "1GB, 1000000000",
        "5g, 5368709120",
        "8TiB, 8796093022208",
        "9223372036854775807, 9223372036854775807"
    })
    void sizesAreBinaryUnlessTheyEndInAPlainB(String text, long bytes) {
        assertThat(new Sizes().convert(text)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "k",
                "-1",
                "1.5",
                "0.1k",
                "1e3",
                "1,000",
                "64kk",
                "1p",
                "9223372036854775808",
                "8388608t",
                "16777217t",
                "0x8000000000000000"
            })
    void aSizeThatIsMalformedOrOverflowsIsRefused(String text) {
        assertThatExceptionOfType(TypeConversionException.class)
                .isThrownBy(() -> new Sizes().convert(text))
                .withMessageContaining('"' + text + '"');
    }

    @ParameterizedTest
    @CsvSource({"0, 0 B", "1023, 1023 B", "1024, 1 KiB", "1536, 1.5 KiB", "5368709120, 5 GiB", "8796093022208, 8 TiB"})
    void sizesAreShownInTheLargestUnitThatFits(long bytes, String text) {
        assertThat(Sizes.show(bytes)).isEqualTo(text);
    }

    @ParameterizedTest
    @CsvSource({"0, PT0S", "500ms, PT0.5S", "5s, PT5S", "1.5s, PT1.5S", "2m, PT2M", "2min, PT2M", "1h, PT1H"})
    void timesHaveUnits(String text, Duration time) {
        assertThat(new Durations().convert(text)).isEqualTo(time);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "5", "-1s", "s", "5 days", "9223372036854775807s", "2562048h"})
    void aTimeThatIsMalformedOrOverflowsIsRefused(String text) {
        assertThatExceptionOfType(TypeConversionException.class)
                .isThrownBy(() -> new Durations().convert(text))
                .withMessageContaining('"' + text + '"');
    }
}
