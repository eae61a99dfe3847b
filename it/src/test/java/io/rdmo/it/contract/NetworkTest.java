package io.rdmo.it.contract;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class NetworkTest extends Contract {
    @RegisterExtension
    static final Deployment DEPLOYMENT = new Deployment(Deployment.Kind.NETWORK, Transport.Carrier.TLS);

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
