package io.rdmo.internal.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.Grant;
import io.rdmo.internal.link.Token;
import io.rdmo.testing.Needs;
import io.rdmo.testing.Sandbox;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AccessFilesTest {
    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    private Instant now = Instant.now();

    private Token token(String name) throws IOException {
        return Token.read(Files.writeString(sandbox.file(name), "0123456789abcdef" + name));
    }

    private Path grants(String text) throws IOException {
        return Files.writeString(sandbox.file("grants"), text);
    }

    private AccessFiles open(Path grants) throws IOException {
        token("own");
        return new AccessFiles(
                Credentials.read(sandbox.file("own")), grants, sandbox.store().path(), "worker.example", () -> now);
    }

    private static Map<Token, Grant> settled(AccessFiles files) {
        files.readAgain();
        files.readAgain();
        return files.get().grants();
    }

    private static X509Certificate certificate(AccessFiles files) {
        return files.get().tls().identity().orElseThrow().getCertificateChain("")[0];
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE"})
    void aGrantsFileMayHaveCommentsTabsSpacesAndAnEditorsMarks(Charset charset) throws IOException {
        Map<Token, Grant> expected = Map.of(
                token("own"), Grant.ALL,
                token("a"), new Grant("one", Grant.Right.READ, Set.of("t", "u", "v")),
                token("b c#1"), new Grant("two", Grant.Right.ADMIN, null));
        String text = "\uFEFF# name right\r\n\r\n  one\tREAD t,u, v  a # the dashboard\r\ntwo admin *\u00a0b c#1 ";

        assertThat(open(Files.writeString(sandbox.file("grants"), text, charset))
                        .get()
                        .grants())
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            two read t                | a grant is NAME RIGHT TARGETS TOKEN-FILE
            two reed t b              | "reed" is not a right
            two read t* b             | target
            two read t,* b            | target
            t/o read t b              | grant
            one read t b              | an earlier grant is called one too
            two read t absent         | cannot read the token file
            two read t a              | the same token as the grant one
            two read t own            | the same token as the worker's own token
            two read t .              | is not a regular file
            """)
    void aWorkerDoesNotStartWithABadGrant(String line, String why) throws IOException {
        token("a");
        token("b");
        Path file = grants("one read t a\n" + line);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> open(file))
                .withMessageStartingWith("line 2 of " + file + ": ")
                .withMessageContaining(why);
    }

    @Test
    void thereAreAtMost256GrantsAndOnlyBesideTheWorkersOwnToken() throws IOException {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < 256; i++) {
            token("t" + i);
            text.append("g" + i + " read * t" + i + "\n");
        }
        assertThat(open(grants(text.toString())).get().grants()).hasSize(257);

        Path file = grants(text + "more read * t0");
        assertThatIllegalArgumentException().isThrownBy(() -> open(file)).withMessageContaining("at most 256 grants");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> AccessFiles.check(Credentials.NONE, file))
                .withMessageContaining("give --token-file too");
    }

    @Test
    void aGrantMayNameAsManyTargetsAsTheFileHolds() throws IOException {
        Token token = token("a");
        String targets = IntStream.range(0, 100_000).mapToObj(i -> "t" + i).collect(Collectors.joining(","));

        assertThat(open(grants("one read " + targets + " a"))
                        .get()
                        .grants()
                        .get(token)
                        .targets())
                .hasSize(100_000);
    }

    @Test
    void aBadLineLaterCostsOnlyItsOwnGrantAndDoesNotHideARemoval() throws IOException {
        Token kept = token("a");
        token("b");
        token("c");
        AccessFiles files = open(grants("one read t a\ntwo read t b\nthree read t c"));

        grants("one read t a\ntwo reed t b");

        assertThat(settled(files)).containsOnlyKeys(token("own"), kept);
        sandbox.expectError("line 2 of");
        settled(files);
        assertThat(sandbox.logged("is not a right")).hasSize(1);
    }

    @Test
    void aDeletedFileGrantsNothingAndAWorkerWithNoTokenLeftAdmitsNoOne() throws IOException {
        Token own = token("own");
        Token other = token("b");
        token("a");
        Path grants = grants("one read t a\ntwo read t b");
        AccessFiles files = open(grants);

        Files.delete(sandbox.file("a"));
        assertThat(settled(files)).containsOnlyKeys(own, other);
        Files.delete(grants);
        assertThat(settled(files)).containsOnlyKeys(own);
        Files.delete(sandbox.file("own"));
        assertThat(settled(files)).isEmpty();
        assertThat(files.get().hasTokens()).isTrue();
        assertThat(files.get().tls()).isNotNull();
        token("own");
        assertThat(settled(files)).containsOnlyKeys(own);
        sandbox.expectError("cannot read the");
    }

    @Test
    void aTokenIsRevokedByEmptyingItsFileOrReplacingItWithOneThatCannotBeRead() throws IOException {
        token("a");
        Token kept = token("b");
        AccessFiles files = open(grants("one read t a\ntwo read t b"));

        Files.writeString(sandbox.file("own"), "");
        Files.delete(sandbox.file("a"));
        // Not even root can read this file's first byte.
        Files.createSymbolicLink(sandbox.file("a"), Path.of("/proc/self/mem"));

        assertThat(settled(files)).containsOnlyKeys(kept);
        sandbox.expectError("cannot read the token file");
        sandbox.expectError("must have 16 to 4096 bytes");
    }

    @Test
    void anotherUserCannotAddATokenInADirectoryThatAnyoneCanWrite() throws IOException {
        Needs.require(System.getProperty("user.name").equals("root"), "root, to give a file to another user");
        AccessFiles files = open(null);
        Token planted = token("own.next");
        Files.setAttribute(sandbox.file("own.next"), "unix:uid", 12_345);
        assertThat(settled(files)).containsKey(planted);

        Files.setAttribute(sandbox.file(""), "unix:mode", 01777);

        assertThat(settled(files)).containsOnlyKeys(token("own"));
        sandbox.expectError("own.next belongs to another user");
    }

    @Test
    void aFileThatIsCaughtHalfWrittenChangesNothing() throws IOException {
        Token token = token("a");
        AccessFiles files = open(grants("one read t a"));

        grants("");
        files.readAgain();
        grants("one read t a");

        assertThat(files.get().grants()).containsKey(token);
    }

    @Test
    void aGrantsNextTokenHasTheSameGrant() throws IOException {
        Token first = token("a");
        AccessFiles files = open(grants("one read t a"));
        Token next = token("a.next");

        assertThat(settled(files).get(next))
                .isNotNull()
                .isEqualTo(files.get().grants().get(first));
    }

    @Test
    void theWorkerKeepsItsCertificateWithAPrivateKeyEvenInASharedDirectory() throws Exception {
        Files.setAttribute(Files.createDirectory(sandbox.directory()), "unix:mode", 02770);
        X509Certificate first = certificate(open(null));

        assertThat(certificate(open(null))).isEqualTo(first);
        assertThat(first.getSubjectAlternativeNames().toString()).contains("worker.example", "127.0.0.1");
        assertThat(Files.getPosixFilePermissions(sandbox.directory().resolve("tls-key.pem")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }

    @Test
    void aCertificateThatIsDamagedOrWhoseKeyOthersCanReadIsReplaced() throws IOException {
        X509Certificate first = certificate(open(null));
        Files.writeString(sandbox.directory().resolve("tls-cert.pem"), "");
        X509Certificate second = certificate(open(null));
        Files.setAttribute(sandbox.directory().resolve("tls-key.pem"), "unix:mode", 0660);

        assertThat(certificate(open(null))).isNotIn(first, second);
        assertThat(second).isNotEqualTo(first);
    }

    @Test
    void anExpiredCertificateIsRenewedAtTheStartAndWhileTheWorkerRuns() throws IOException {
        now = Instant.now().minus(Duration.ofDays(400));
        AccessFiles running = open(null);
        assertThat(certificate(running).getNotAfter().toInstant()).isBefore(Instant.now());

        now = Instant.now();
        assertThat(certificate(open(null)).getNotAfter().toInstant()).isAfter(now.plus(Duration.ofDays(364)));
        now = now.plus(Duration.ofDays(365));
        running.readAgain();
        assertThat(certificate(running).getNotAfter().toInstant()).isAfter(now.plus(Duration.ofDays(364)));
    }
}
