package io.rdmo.internal.request;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rdmo.Status;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StatusesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1  | UNKNOWN_REGION   | region log was dropped, or never made
            2  | STALE_REGION     | region log was dropped and made again; look it up anew
            3  | OUT_OF_BOUNDS    | 9,000 bytes at offset 1,001 lie outside log (4,096 bytes)
            4  | MISALIGNED       | the word at offset 1,001 of log is not on a multiple of 8
            5  | REGION_FULL      | 9,000 bytes at offset 1,001 do not fit the 4,096-byte slice of log
            6  | OVERLAPS_POINTER | 9,000 bytes at offset 1,001 of log would cover their own pointer or guard at 4,096
            7  | WRONG_KIND       | region log is a ring, which only a push can write
            8  | TOO_LARGE        | 9,000 bytes are more than the 4,096 of a record in ring log
            9  | FENCE_BROKEN     | it is fenced, and request 1001 before it was refused
            10 | MALFORMED        | the worker cannot read it; it may come from a newer client
            11 | CONDITION_FAILED | the word at offset 1,001 of log is 9000, and not 4096
            """)
    void eachStatusKeepsItsCodeAndExplainsItself(int code, Status status, String description) {
        assertThat(StatusCodes.codeOf(status)).isEqualTo(code);
        assertThat(StatusCodes.statusOf(code)).isEqualTo(status);
        assertThat(new Refusal(status, 1, 1001, 9000, 4096).describe(_ -> "log"))
                .isEqualTo(description);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 12})
    void noOtherCodeIsAStatus(int code) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> StatusCodes.statusOf(code))
                .withMessageEndingWith("code " + code);
    }

    @Test
    void tooManyEntriesAreNotCalledBytes() {
        assertThat(Refusal.tooLarge(65_537, Limits.SCATTER_ENTRIES).describe(_ -> "log"))
                .isEqualTo("65,537 entries are more than the limit of 65,536");
    }
}
