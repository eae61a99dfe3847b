/**
 * Messages and remote memory access (RMA) over libfabric, which is loaded on first use and seen by no other package.
 * Start at {@link io.rdmo.internal.fabric.Adapter}.
 */
@NullMarked
package io.rdmo.internal.fabric;

import org.jspecify.annotations.NullMarked;
