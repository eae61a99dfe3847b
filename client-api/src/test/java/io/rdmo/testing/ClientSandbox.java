package io.rdmo.testing;

import io.rdmo.Rdmo;

/** A sandbox whose directory a client can open. */
public class ClientSandbox extends Sandbox {
    public Rdmo open() {
        return own(Rdmo.open(directory()));
    }
}
