/**
 * What a worker tells over HTTP: its metrics, and whether it is live and ready. This is the only code that sees
 * Prometheus's client.
 */
@NullMarked
package io.rdmo.internal.monitor;

import org.jspecify.annotations.NullMarked;
