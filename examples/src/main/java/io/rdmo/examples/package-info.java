/**
 * Small whole programs that use only the public API. Each takes a directory, and starts a worker in its own JVM.
 * Run one with {@code it/example}.
 */
@NullMarked
package io.rdmo.examples;

import org.jspecify.annotations.NullMarked;
