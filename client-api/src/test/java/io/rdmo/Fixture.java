package io.rdmo;

import io.rdmo.testing.ApiFixture;
import io.rdmo.testing.ClientSandbox;

/** For the tests of the API that need no worker. The others are in the worker's module. */
abstract class Fixture extends ApiFixture<ClientSandbox> {
    Fixture() {
        super(new ClientSandbox());
    }
}
