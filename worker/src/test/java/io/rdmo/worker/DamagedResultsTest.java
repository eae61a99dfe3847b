package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.RefusedException;
import io.rdmo.Region;
import io.rdmo.Result;
import io.rdmo.Status;
import io.rdmo.Target;
import io.rdmo.testing.Stored;
import io.rdmo.testing.WorkerSandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A writer leaves a refusal in a result that it never collected, and then the file of results comes to harm. */
class DamagedResultsTest {
    enum Harm {
        REMOVED,
        EMPTIED,
        CUT,
        HEADER,
        CLAIM,
        ANSWER,
        REFUSAL;

        void apply(Path file) throws IOException {
            switch (this) {
                case REMOVED -> Files.delete(file);
                case EMPTIED -> Stored.cut(file, 0);
                case CUT -> Stored.cut(file, 4096);
                case HEADER -> flip(file, 0);
                case CLAIM -> flip(file, 64);
                case ANSWER -> flip(file, 131_136);
                case REFUSAL -> flip(file, 393_280 + 16);
            }
        }

        /** Changes two bits, since a header survives one. */
        private static void flip(Path file, long offset) throws IOException {
            Stored.putInt(file, offset, Stored.getInt(file, offset) ^ 6);
        }
    }

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    private Region words;

    @ParameterizedTest
    @EnumSource
    void theNextWritersFlushStillReportsTheRefusalAndResultsWorkAgain(Harm harm) throws IOException {
        Endpoint next = reopenAfter(harm);

        assertThatExceptionOfType(RefusedException.class)
                .isThrownBy(() -> next.flush(PATIENCE))
                .satisfies(refused -> assertThat(refused.status()).isEqualTo(Status.CONDITION_FAILED));
        next.fence();
        next.add(words, 8, 5);
        assertThat(next.withResult().add(words, 8, 1).await(PATIENCE).value()).isEqualTo(5);
    }

    @ParameterizedTest
    @EnumSource
    void theResultThrowsUnlessItsAnswerIsWhole(Harm harm) throws IOException {
        Result result = reopenAfter(harm).uncollectedResults().getFirst();

        assertThat(result.sequence()).isEqualTo(1);
        if (harm == Harm.CLAIM) {
            assertThat(result.await(PATIENCE).wordValue()).hasValue(0);
        } else {
            assertThatThrownBy(() -> result.await(PATIENCE)).hasMessageContaining("was lost to damage");
        }
    }

    private Endpoint reopenAfter(Harm harm) throws IOException {
        sandbox.startWorker();
        Target target = sandbox.open().target("t");
        words = target.create("words", 64);
        try (Endpoint first = target.endpoint("e")) {
            Result refused = first.when(words, 0, 1).withResult().add(words, 8, 1);
            eventually().until(refused::isDone);
        }
        sandbox.stopWorker();
        harm.apply(sandbox.store().target("t").endpoint("e").results());
        Endpoint next = target.endpoint("e");
        sandbox.startWorker();
        return next;
    }
}
