package io.rdmo.it.contract;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class RespTest extends RespContract {
    @RegisterExtension
    static final Deployment DEPLOYMENT = new Deployment(Deployment.Kind.SIDECAR).withResp();

    @Override
    Deployment deployment() {
        return DEPLOYMENT;
    }
}
