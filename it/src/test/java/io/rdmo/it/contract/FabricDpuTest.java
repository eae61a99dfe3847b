package io.rdmo.it.contract;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class FabricDpuTest extends Contract {
    @RegisterExtension
    static final Deployment DEPLOYMENT = new Deployment(Deployment.Kind.DPU, Transport.Carrier.FABRIC);

    @Override
    Deployment deployment() {
        return DEPLOYMENT;
    }

    @Nested
    class Exposes extends ExposeClauses {
        Exposes() {
            super(DEPLOYMENT);
        }
    }
}
