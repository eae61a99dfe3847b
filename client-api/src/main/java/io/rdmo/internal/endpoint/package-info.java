/** An open endpoint's state: the thread that has it, its sequence, the batch being built, and its flushes' answers. */
@NullMarked
package io.rdmo.internal.endpoint;

import org.jspecify.annotations.NullMarked;
