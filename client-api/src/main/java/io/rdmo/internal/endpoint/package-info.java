/**
 * The state of an open endpoint behind the public API: which thread has it, its sequence, the batch being built, and the
 * answers of its flushes.
 */
@NullMarked
package io.rdmo.internal.endpoint;

import org.jspecify.annotations.NullMarked;
