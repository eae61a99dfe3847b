package io.rdmo.worker.security;

import static io.rdmo.testing.Sandbox.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.UnavailableException;
import io.rdmo.worker.security.Certificates.Issued;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A site's own certificates, which count as well as the token. */
@Tag("slow")
class CertificateTest extends Guarded {
    private static final Issued CA = Certificates.issue("ca", null);
    private static final Issued OTHER_CA = Certificates.issue("other-ca", null);

    private FabricOptions showing(Issued issued, FabricOptions options) throws Exception {
        Path here = sandbox.file("");
        return options.withTlsCertificate(issued.certificateFile(here), issued.keyFile(here));
    }

    private FabricOptions trusting(Issued authority) throws Exception {
        return with(TOKEN).withTlsCa(authority.certificateFile(sandbox.file("")));
    }

    private void assertAdmitted(int port, FabricOptions options) {
        assertThat(connect(port, options).targets()).isEmpty();
    }

    private void assertDenied(int port, FabricOptions options, String... why) {
        assertThatThrownBy(connect(port, options)::targets)
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("cannot use")
                .hasMessageContainingAll(why);
    }

    @ParameterizedTest
    @ValueSource(strings = {"EC", "RSA", "Ed25519"})
    void aChainInAnyOrderSatisfiesAClientThatKnowsOnlyItsRootAndOneThatKnowsNone(String algorithm) throws Exception {
        Issued middle = Certificates.issue("middle", CA);
        Issued own = Certificates.issue("worker", middle, algorithm, Duration.ofDays(1));
        Path all = Files.writeString(
                sandbox.file("all.pem"),
                CA.certificatePem() + own.keyPem() + middle.certificatePem() + own.certificatePem());
        int port = startWorker(with(TOKEN).withTlsCertificate(all, all));

        assertAdmitted(port, trusting(CA));
        assertAdmitted(port, with(TOKEN));
        assertThat(sandbox.directory().resolve("tls-key.pem")).doesNotExist();
    }

    @Test
    void aClientRefusesAWorkerOfAnotherAuthorityOrAnotherNameAndStillNeedsTheToken() throws Exception {
        int port = startWorker(showing(Certificates.issue("worker", CA), with(TOKEN)));

        assertDenied(
                port, trusting(CA).withTokenFile(with(TOKEN + "x").tokenFile().orElseThrow()), "another token");
        awaitWarning("turned away");
        assertDenied(port, trusting(OTHER_CA), "does not pass --tls-ca");
        assertThatThrownBy(sandbox.own(Rdmo.connect("localhost:" + port, trusting(CA)))::targets)
                .hasMessageContainingAll("does not pass --tls-ca", "localhost");
    }

    @Test
    void aWorkerWithAnAuthorityDemandsACertificateFromIt() throws Exception {
        int port = startWorker(trusting(CA));

        assertAdmitted(port, showing(Certificates.issue("client", CA), with(TOKEN)));
        assertDenied(port, with(TOKEN), "give --tls-cert and --tls-key");
        assertDenied(
                port, showing(Certificates.issue("alien", OTHER_CA), with(TOKEN)), "refuses this side's certificate");
        awaitWarning("its certificate does not pass --tls-ca");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aClientProvesNothingToAWorkerWhoseCertificateHasExpired(boolean isPinned) throws Exception {
        Issued expired = Certificates.expired("worker", isPinned ? null : CA);
        Path authorities = Files.writeString(
                sandbox.file("cas.pem"), CA.certificatePem() + (isPinned ? expired.certificatePem() : ""));
        ServerSocket worker = sandbox.own(new ServerSocket(0, 1, HOST));
        FutureTask<Integer> heard = start(() -> {
            try (Socket client = worker.accept()) {
                answerGreeting(client, TOKEN_AND_TLS);
                SSLSocket secured = new Impostor(expired).secure(client, false);
                return secured.getInputStream().read();
            } catch (SSLException | SocketException refused) {
                return -1;
            }
        });

        assertDenied(worker.getLocalPort(), with(TOKEN).withTlsCa(authorities), "its certificate");
        assertThat(heard.get()).isEqualTo(-1);
    }

    @Test
    void aClientSaysThatAWorkersCertificateHasExpired() throws Exception {
        ServerSocket worker = sandbox.own(new ServerSocket(0, 1, HOST));
        FutureTask<Boolean> served = start(() -> {
            try (Socket client = worker.accept()) {
                answerGreeting(client, TOKEN_AND_TLS);
                new Impostor(Certificates.expired("worker", CA))
                        .secure(client, false)
                        .startHandshake();
                return true;
            } catch (SSLException | SocketException refused) {
                return false;
            }
        });

        assertDenied(worker.getLocalPort(), trusting(CA), "its certificate has expired", "renew it");
        assertThat(served.get()).isFalse();
    }

    @Test
    void aWorkerTakesUpARenewedCertificateWhileItRuns() throws Exception {
        int port = startWorker(showing(Certificates.issue("worker", OTHER_CA), with(TOKEN)));
        Rdmo client = connect(port, trusting(CA));
        assertThatThrownBy(client::targets).hasMessageContaining("does not pass --tls-ca");
        awaitWarning("turned away");

        showing(Certificates.issue("worker", CA), with(TOKEN));

        eventually()
                .ignoreException(UnavailableException.class)
                .until(() -> client.targets().isEmpty());
    }

    @Test
    void aCertificateTurnsTlsOnForLoopbackWithoutAToken() throws Exception {
        Tap tap =
                sandbox.own(new Tap(startWorker(showing(Certificates.issue("worker", CA), FabricOptions.defaults()))));

        connect(tap.port(), FabricOptions.defaults()).target("a-secret-name");

        assertThat(sandbox.store().targetNames()).containsExactly("a-secret-name");
        assertThat(tap.streams)
                .isNotEmpty()
                .noneMatch(stream -> stream.toString(ISO_8859_1).contains("a-secret-name"));
    }
}
