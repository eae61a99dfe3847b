package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Status;
import io.rdmo.testing.RespClient;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The clauses on refusals, fences and conditions, for a Redis client. */
abstract class RespRefusalClauses extends RespClauses {

    private static final String TOO_MUCH = "words 0 data too-much --slice 0 4";

    RespRefusalClauses(Deployment deployment) {
        super(deployment);
    }

    @Test
    void aFlushCountsTheRefusedAndNamesTheFirstWhileOthersGoOn() {
        write("APPEND", "words 0 data ab");
        long first = write("APPEND", TOO_MUCH);
        write("APPEND", "words 0 data cd");
        write("APPEND", "words 8 words over-itself --slice 4 64");
        assertFlushRefuses(first, Status.REGION_FULL, 2);
        assertThat(appended()).isEqualTo("abcd");
        assertThat(ownedWords.counter(8)).isZero();
    }

    @Test
    void aFlagThatSaysDoneNeverFollowsMissingDataThoughTheEndpointIsReopenedInBetween() {
        long refused = write("APPEND", TOO_MUCH);
        assertThat(call("RDMO.CLOSE @")).isEqualTo("+OK");
        write("ADD", "words 8 1 --fence");
        assertFlushRefuses(refused, Status.REGION_FULL, 2);
        assertThat(ownedWords.counter(8)).isZero();

        assertThat(call("RDMO.CLOSE @")).isEqualTo("+OK");
        write("ADD", "words 8 1 --fence");
        flush();
        assertThat(ownedWords.counter(8)).isOne();
    }

    @Test
    void queuedRequestsForARegionThatIsMadeAgainAreStaleAndLaterOnesReachTheNewRegion() throws IOException {
        Deployment.Views old = deployment.region("remade", 64, Deployment.Backing.MEMORY);
        target.pause(PATIENCE);
        long stale = write("ADD", "remade 0 1");
        write("APPEND", "words 0 data x --if remade 0 0");
        deployment.drop(old);
        assertRejects(Status.UNKNOWN_REGION, "RDMO.ADD @ * words 0 1 --if remade 0 0");
        Deployment.Views remade = deployment.region("remade", 64, Deployment.Backing.FILE);
        write("ADD", "remade 0 10");
        target.resume();
        assertFlushRefuses(stale, Status.STALE_REGION, 2);
        assertThat(call("RDMO.COUNTER ~/remade 0")).isEqualTo(10L);
        assertThat(appended()).isEmpty();
        deployment.drop(remade);
    }

    @Test
    void aRefusalThatAResultHasDeliveredNoLongerStandsButAnotherRequestsDoes() {
        assertThat(call("RDMO.ADD @ 1 words 8 1 --if words 8 7 --result"))
                .isEqualTo(List.of(1L, "CONDITION_FAILED", 0L));
        assertThat(call("RDMO.CLOSE @")).isEqualTo("+OK");
        write("ADD", "words 8 -5 --fence");
        flush();

        long refused = write("APPEND", TOO_MUCH);
        assertThat(call("RDMO.ADD @ 4 words 8 1 --if words 8 7 --result"))
                .isEqualTo(List.of(4L, "CONDITION_FAILED", -5L));
        assertFlushRefuses(refused, Status.REGION_FULL, 1);
    }

    @Test
    void aConditionSeesEachEarlierRequestOfItsOwnTransaction() {
        transact(Stream.of(
                command("RDMO.SCATTER @ 1 words 8", word(3)),
                command("RDMO.ADD @ 2 words 8 1 --if words 8 3"),
                command("RDMO.APPEND @ 3 words 0 data abc --if words 8 4"),
                command("RDMO.ADD @ 4 words 8 5 --if words 0 3"),
                command("RDMO.APPEND @ 5 words 0 data stale --if words 8 4"),
                command("RDMO.APPEND @ 6 words 0 data d --if words 8 9")));
        assertFlushRefuses(5, Status.CONDITION_FAILED, 1);
        assertThat(appended()).isEqualTo("abcd");
    }

    @Test
    void aWrongConditionIsRejectedAndLeavesNoTraceOnTheNextRequest() {
        assertThat(client.pipeline(
                        expand("RDMO.ADD @ 1 words 8 1 --if words 4096 0"),
                        expand("RDMO.ADD @ 1 words 8 1 --if ring 0 0"),
                        expand("RDMO.ADD @ 1 words 3 1 --if words 8 1"),
                        expand("RDMO.APPEND @ 1 words 0 data plain --flush")))
                .map(answer -> answer.toString().replaceFirst("-REJECTED (\\w+) .*", "$1"))
                .containsExactly("OUT_OF_BOUNDS", "WRONG_KIND", "MISALIGNED", "1");
        assertThat(appended()).isEqualTo("plain");
    }

    @Test
    void ofRacingClaimsOfASlotExactlyOneWinsAndTheRestLearnWho() {
        int slots = 50;
        List<RespClient> racers = Stream.generate(this::connect).limit(4).toList();
        for (int slot = 0; slot < slots; slot++) {
            for (int id = 1; id <= racers.size(); id++) {
                racers.get(id - 1)
                        .send(command(
                                "RDMO.SCATTER @-" + id + " * words",
                                8 * slot,
                                word(id),
                                "--if",
                                "words",
                                8 * slot,
                                0,
                                "--result"));
            }
        }
        for (int id = 1; id <= racers.size(); id++) {
            long own = id;
            assertThat(racers.get(id - 1).read(slots).stream()
                            .map(answer -> (List<?>) answer)
                            .mapToLong(claim -> claim.get(1).equals("OK") ? own : (Long) claim.get(2))
                            .toArray())
                    .doesNotContain(0)
                    .isEqualTo(ownedWords.bytes().asSlice(0, 8L * slots).toArray(JAVA_LONG_UNALIGNED));
        }
    }
}
