package io.rdmo.internal.endpoint;

/** A thread's hold on an endpoint for one call through its open run. */
public sealed interface CallPermit permits Bias, SharedEndpointLock {
    /** Ends the call, and publishes its work to the thread that takes the endpoint next. */
    void exit();
}
