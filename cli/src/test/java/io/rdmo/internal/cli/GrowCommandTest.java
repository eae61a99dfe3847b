package io.rdmo.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.cli.base.Exit;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GrowCommandTest extends CommandTest {
    @Test
    void aLogGrowsWithNoWorkerAndKeepsItsBacklog() throws IOException {
        createLog("4");
        piped(append("abcdef"), "send", "--endpoint", "e", "--no-wait").expect(Exit.DONE);

        assertThat(done("region", "grow", "log", "--size", "1k")).contains("region log has 1 KiB", "log.2, up from 4");

        startWorker();
        piped(append("gh"), "send", "--endpoint", "e").expect(Exit.DONE);
        assertThat(log()).isEqualTo("abcdefgh");
        assertThat(done("region", "list", "--json")).contains("\"size\":1024,\"generation\":2");
    }

    @Test
    void theCommandsThatMadeARegionCanRunAgain() {
        createLog("4");
        done("region", "grow", "log", "--size", "1k");

        assertThat(done("region", "create", "log", "--size", "4")).contains("region log has 1 KiB");
        assertThat(done("region", "grow", "log", "--size", "1k")).contains("has 1 KiB", "as before");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            log --size 7    | region log has 8 bytes, and cannot shrink to 7
            log --size 0    | --size is 0
            log --size 9t   | 8 TiB
            log             | --size
            events --size 2k | region events is a ring, which cannot grow
            lag --size 16   | has events, log, tails
            """)
    void aGrowThatCannotBeDoneSaysWhyAndChangesNothing(String arguments, String why) {
        createLog("8");
        done("region", "create", "events", "--size", "1k", "--ring");
        String before = done("region", "list");

        assertThat(rdmo(("region grow " + arguments).split(" "))
                        .expect(Exit.BAD_INPUT)
                        .err())
                .contains(why);

        assertThat(done("region", "list")).isEqualTo(before);
    }
}
