package io.rdmo.worker.security;

import io.rdmo.internal.link.Identity;
import io.rdmo.worker.security.Certificates.Issued;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;

/** The TLS of a peer that has a certificate of its own and no token, and that checks nothing. */
final class Impostor implements X509TrustManager {
    private final SSLContext context;

    Impostor(Issued issued) throws GeneralSecurityException {
        context = SSLContext.getInstance("TLS");
        Identity identity = new Identity(issued.keys().getPrivate(), List.of(issued.certificate()));
        context.init(new KeyManager[] {identity}, new TrustManager[] {this}, null);
    }

    /** Goes on in TLS, once the greetings have passed. */
    SSLSocket secure(Socket socket, boolean asClient) throws IOException {
        SSLSocket secured = (SSLSocket) context.getSocketFactory().createSocket(socket, null, socket.getPort(), true);
        secured.setUseClientMode(asClient);
        return secured;
    }

    byte[] clientHello() throws IOException {
        var engine = context.createSSLEngine();
        engine.setUseClientMode(true);
        ByteBuffer hello = ByteBuffer.allocate(1 << 15);
        engine.wrap(ByteBuffer.allocate(0), hello);
        return Arrays.copyOf(hello.array(), hello.position());
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) {}

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) {}

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return new X509Certificate[0];
    }
}
