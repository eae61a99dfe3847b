package io.rdmo.it.contract;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class FabricNetworkTest extends Contract {
    @RegisterExtension
    static final Deployment DEPLOYMENT = new Deployment(Deployment.Kind.NETWORK, Transport.Carrier.FABRIC);

    @Override
    Deployment deployment() {
        return DEPLOYMENT;
    }
}
