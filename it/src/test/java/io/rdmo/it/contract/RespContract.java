package io.rdmo.it.contract;

import org.junit.jupiter.api.Nested;

/** {@link Contract} for a Redis client. It has names and numbers in place of the API's objects, so the clauses are its own. */
abstract class RespContract {
    abstract Deployment deployment();

    @Nested
    class Doca extends RespDocaClauses {
        Doca() {
            super(deployment());
        }
    }

    @Nested
    class Writes extends RespWriteClauses {
        Writes() {
            super(deployment());
        }
    }

    @Nested
    class Ops extends RespOpClauses {
        Ops() {
            super(deployment());
        }
    }

    @Nested
    class Refusals extends RespRefusalClauses {
        Refusals() {
            super(deployment());
        }
    }

    @Nested
    class Endpoints extends RespEndpointClauses {
        Endpoints() {
            super(deployment());
        }
    }

    @Nested
    class Reads extends RespReadClauses {
        Reads() {
            super(deployment());
        }
    }

    @Nested
    class Views extends RespViewClauses {
        Views() {
            super(deployment());
        }
    }

    @Nested
    class Races extends RespRaceClauses {
        Races() {
            super(deployment());
        }
    }
}
