package io.rdmo.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Rdmo;
import io.rdmo.internal.cli.base.Exit;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The script forms of push, add and a guard. Scripts here have ' for ". */
class ScriptOpsTest extends RingCommandTest {
    @BeforeEach
    void createRegions() {
        createRing("512");
        done("region", "create", "t", "--size", "64");
    }

    private Result send(String script) throws IOException {
        return rdmo("send", file(script.replace('\'', '"')));
    }

    private long word(long offset) {
        try (Rdmo rdmo = Rdmo.open(directory())) {
            return rdmo.target("default").region("t").counter(offset);
        }
    }

    @Test
    void aPushTakesAnyPayloadUpToTheLargest() throws IOException {
        startWorker();

        send("""
                {'op':'push','region':'events','text':''}
                {'hex':'6869','region':'events','op':'push','fence':true}
                {'op':'push','region':'events','text':'%s'}
                """.formatted("x".repeat(120))).expect(Exit.DONE);

        assertThat(done("tail", "events")).isEqualTo("\nhi\n" + "x".repeat(120) + "\n");
    }

    @Test
    void anAddTakesAnySignedValueAndWraps() throws IOException {
        startWorker();

        send("""
                {'op':'add','region':'t','offset':0,'value':5}
                {'value':-7,'offset':0,'region':'t','op':'add'}
                {'op':'add','region':'t','offset':8,'value':9223372036854775807}
                {'op':'add','region':'t','offset':8,'value':2}
                {'op':'add','region':'t','offset':56,'value':-9223372036854775808}
                """).expect(Exit.DONE);

        assertThat(new long[] {word(0), word(8), word(56)}).containsExactly(-2, Long.MIN_VALUE + 1, Long.MIN_VALUE);
    }

    @Test
    void aGuardMayComeFirstOrLastAndCoversOnlyItsOwnLine() throws IOException {
        startWorker();

        send("""
                {'op':'scatter','entries':[{'region':'t','offset':8,'text':'a'}],'guard':{'region':'t','offset':0}}
                {'guard':{'region':'t','offset':0},'entries':[{'region':'t','offset':9,'text':'b'}],'op':'scatter'}
                {'op':'scatter','entries':[{'region':'t','offset':10,'text':'c'}]}
                """).expect(Exit.DONE);

        assertThat(word(0)).isEqualTo(4);
        assertThat(done("read", "t", "--offset", "8", "--length", "3")).isEqualTo("abc");
    }

    @Test
    void aFencedAddOrPushNeverFollowsARefusal() throws IOException {
        startWorker();

        Result result = send("""
                {'op':'append','pointer':{'region':'t','offset':0},'region':'t','base':63,'text':'ab'}
                {'op':'add','region':'t','offset':8,'value':1,'fence':true}
                {'op':'push','region':'events','text':'done','fence':true}
                {'op':'add','region':'t','offset':8,'value':10}
                """);

        assertThat(result.expect(Exit.REFUSED).out()).contains("3 refused");
        assertThat(word(8)).isEqualTo(10);
        assertThat(drain()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'op':'push','text':'a'                                 | region: it is missing
            'op':'push','region':'t','text':'a'                    | region: push rejected: WRONG_KIND
            'op':'push','region':'events','text':'LONG'            | text: push rejected: TOO_LARGE: 121 bytes
            'text':'LONG','region':'events','op':'push'            | text: push rejected: TOO_LARGE: 121 bytes
            'op':'push','region':'events','text':'a','offset':0    | offset: a push has no such field
            'op':'add','region':'t','offset':0                     | value: it is missing
            'op':'add','region':'t','value':1                      | offset: it is missing
            'op':'add','region':'events','offset':0,'value':1      | region: add rejected: WRONG_KIND
            'op':'add','offset':4,'region':'t','value':1           | offset: add rejected: MISALIGNED
            'op':'add','region':'t','offset':64,'value':1          | offset: add rejected: OUT_OF_BOUNDS
            'op':'add','value':9223372036854775808                 | value: expected a whole number from -9
            'op':'add','value':-9223372036854775809                | value: expected a whole number from -9
            'op':'add','value':1.5                                 | value: expected a whole number
            'op':'add','value':'1'                                 | value: expected a whole number
            'op':'add','region':'t','offset':0,'value':1,'hex':''  | hex: an add has no such field
            'op':'scatter',ROW,'guard':{'region':'t','offset':8}   | guard.offset: scatter rejected: OVERLAPS_POINTER
            'guard':{'region':'t','offset':8},ROW,'op':'scatter'   | guard.offset: scatter rejected: OVERLAPS_POINTER
            'op':'scatter',ROW,'guard':{'region':'t','offset':17}  | guard.offset: guard rejected: MISALIGNED
            'op':'scatter',ROW,'guard':{'region':'t','offset':64}  | guard.offset: guard rejected: OUT_OF_BOUNDS
            'op':'scatter',ROW,'guard':{'region':'events','offset':0} | guard.region: guard rejected: WRONG_KIND
            'op':'scatter','entries':[{'region':'events','offset':0,'text':''}] | entries[0].region: scatter rejected: WRONG_KIND
            'op':'append','pointer':{'region':'events','offset':0},'region':'t','text':'' | pointer.region: pointer rejected: WRONG_KIND
            'op':'append','pointer':{'region':'t','offset':0},'region':'events','text':'' | region: slice rejected: WRONG_KIND
            """)
    void aFileWithABadLineEnqueuesNothingAndNamesTheField(String fields, String message) throws IOException {
        String bad = fields.replace("LONG", "x".repeat(121))
                .replace("ROW", "'entries':[{'region':'t','offset':15,'text':'a'}]");

        Result result = send("{'op':'add','region':'t','offset':0,'value':1}\n{" + bad + "}\n");

        assertThat(result.expect(Exit.BAD_INPUT).err()).contains("line 2, field " + message, "nothing was enqueued");
        assertThat(done("status")).contains("no endpoints");
    }
}
