/**
 * Serves a worker's metrics and its liveness and readiness probes over HTTP. No other package uses Prometheus's client
 * library or the JDK's HTTP server.
 */
@NullMarked
package io.rdmo.internal.monitor;

import org.jspecify.annotations.NullMarked;
