package io.rdmo.it.contract;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class RespDpuTest extends RespContract {
    @RegisterExtension
    static final Deployment DEPLOYMENT = new Deployment(Deployment.Kind.DPU).withResp();

    @Override
    Deployment deployment() {
        return DEPLOYMENT;
    }

    @Nested
    class Exposes extends RespExposeClauses {
        Exposes() {
            super(DEPLOYMENT);
        }
    }
}
