package io.rdmo.internal.resp;

import io.rdmo.PendingException;
import io.rdmo.RejectedException;
import io.rdmo.UnavailableException;
import io.rdmo.UnknownOutcomeException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An error answer. Its first word says whether the request was enqueued, and its second is a code. */
final class RespError extends RuntimeException {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final int QUOTED_CHARACTERS = 80;

    RespError(String text) {
        super(text, null, false, false);
    }

    static RespError rejected(String code, String detail) {
        return new RespError("REJECTED " + code + " " + detail);
    }

    static RespError unavailable(String code, String detail) {
        return new RespError("UNAVAILABLE " + code + " " + detail);
    }

    static RespError syntax(String detail) {
        return rejected("SYNTAX", detail);
    }

    /** The answer for an exception of the API. Anything else is a fault, after which nothing is known. */
    static RespError of(Throwable thrown) {
        String detail = String.valueOf(thrown.getMessage());
        return switch (thrown) {
            case RespError error -> error;
            case RejectedException e ->
                rejected(e.status().name(), detail.replace(" rejected: " + e.status() + ":", ":"));
            case IllegalArgumentException _ -> rejected("INVALID", detail);
            case UnavailableException _ -> unavailable("NOT_NOW", detail);
            case PendingException _ -> new RespError("PENDING TIMEOUT " + detail);
            case UnknownOutcomeException _ -> new RespError("UNKNOWN FAILED " + detail);
            default -> {
                LOG.error("a RESP command has failed", thrown);
                yield new RespError("UNKNOWN FAILED the worker has logged a fault: " + thrown);
            }
        };
    }

    static String quote(String text) {
        return "'" + (text.length() > QUOTED_CHARACTERS ? text.substring(0, QUOTED_CHARACTERS) + "..." : text) + "'";
    }

    String text() {
        return String.valueOf(getMessage());
    }
}
