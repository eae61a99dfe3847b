/**
 * One contract, through the public API, for three deployments. {@code Contract} lists its clauses, and {@code Fabric}
 * the system properties that put it on another provider, as {@code it/verbs} does.
 */
package io.rdmo.it.contract;
