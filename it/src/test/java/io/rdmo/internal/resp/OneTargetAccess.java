package io.rdmo.internal.resp;

import javax.net.ssl.SSLEngine;

/** Admits the fuzzer to the target {@code t} alone, so that it cannot fill the directory with others. */
final class OneTargetAccess implements Access {
    @Override
    public SSLEngine newTlsEngine() {
        return null;
    }

    @Override
    public boolean needsTls() {
        return false;
    }

    @Override
    public String whyNotAdmitted() {
        return null;
    }

    @Override
    public String authenticate(byte[] token) {
        return token.length % 2 == 0 ? null : "that is not a token";
    }

    @Override
    public boolean isRevoked() {
        return false;
    }

    @Override
    public String whyDenied(Right needed, String target, String action) {
        return target.equals("t") ? null : "only target t";
    }
}
