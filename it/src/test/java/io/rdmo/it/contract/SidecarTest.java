package io.rdmo.it.contract;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.extension.RegisterExtension;

class SidecarTest extends Contract {
    @RegisterExtension
    static final Deployment DEPLOYMENT = new Deployment(Deployment.Kind.SIDECAR);

    @Override
    Deployment deployment() {
        return DEPLOYMENT;
    }

    @Nested
    class InitiatorReads extends InitiatorReadClauses {
        InitiatorReads() {
            super(DEPLOYMENT);
        }
    }
}
