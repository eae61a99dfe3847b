package io.rdmo.worker;

import io.rdmo.testing.ApiFixture;
import io.rdmo.testing.WorkerSandbox;

/** For the tests of the API that start a worker. */
abstract class Fixture extends ApiFixture<WorkerSandbox> {
    Fixture() {
        super(new WorkerSandbox());
    }
}
