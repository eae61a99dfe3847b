/**
 * The worker's port for Redis clients: binds it, accepts connections, and decides what each may do. The module {@code
 * resp}, which sees no tokens or certificates, then serves them.
 */
package io.rdmo.internal.respport;
