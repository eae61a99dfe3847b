/** Runs what is under {@code clients/} against a real worker: the Python package, and each language's example. */
package io.rdmo.it.clients;
