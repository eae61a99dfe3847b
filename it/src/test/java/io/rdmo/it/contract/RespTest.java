package io.rdmo.it.contract;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The contract for a Redis client. It has names and numbers in place of the API's objects, so the clauses are its own. */
class RespTest {
    @RegisterExtension
    static final Deployment DEPLOYMENT = new Deployment(Deployment.Kind.SIDECAR).withResp();

    @Nested
    class Doca extends RespDocaClauses {
        Doca() {
            super(DEPLOYMENT);
        }
    }

    @Nested
    class Writes extends RespWriteClauses {
        Writes() {
            super(DEPLOYMENT);
        }
    }

    @Nested
    class Reads extends RespReadClauses {
        Reads() {
            super(DEPLOYMENT);
        }
    }
}
