/**
 * The ops table, with one class an op, and the layout of each in a batch.
 * An op validates a whole request, then stages it in the cache. It never touches memory.
 */
@NullMarked
package io.rdmo.internal.ops;

import org.jspecify.annotations.NullMarked;
