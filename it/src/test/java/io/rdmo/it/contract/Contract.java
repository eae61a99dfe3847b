package io.rdmo.it.contract;

import org.junit.jupiter.api.Nested;

/** What rdmo promises wherever its parties run. A subclass chooses the deployment. */
abstract class Contract {
    abstract Deployment deployment();

    @Nested
    class Doca extends DocaClauses {
        Doca() {
            super(deployment());
        }
    }

    @Nested
    class Ops extends OpClauses {
        Ops() {
            super(deployment());
        }
    }

    @Nested
    class Order extends OrderClauses {
        Order() {
            super(deployment());
        }
    }

    @Nested
    class Refusals extends RefusalClauses {
        Refusals() {
            super(deployment());
        }
    }

    @Nested
    class Conditions extends ConditionClauses {
        Conditions() {
            super(deployment());
        }
    }

    @Nested
    class Results extends ResultClauses {
        Results() {
            super(deployment());
        }
    }

    @Nested
    class Endpoints extends EndpointClauses {
        Endpoints() {
            super(deployment());
        }
    }

    @Nested
    class SharedEndpoints extends SharedEndpointClauses {
        SharedEndpoints() {
            super(deployment());
        }
    }

    @Nested
    class Pauses extends PauseClauses {
        Pauses() {
            super(deployment());
        }
    }

    @Nested
    class Readers extends ReaderClauses {
        Readers() {
            super(deployment());
        }
    }

    @Nested
    class InitiatorReads extends InitiatorReadClauses {
        InitiatorReads() {
            super(deployment());
        }
    }

    @Nested
    class LargePayloads extends LargePayloadClauses {
        LargePayloads() {
            super(deployment());
        }
    }

    @Nested
    class Grows extends GrowClauses {
        Grows() {
            super(deployment());
        }
    }

    @Nested
    class Restarts extends RestartClauses {
        Restarts() {
            super(deployment());
        }
    }
}
