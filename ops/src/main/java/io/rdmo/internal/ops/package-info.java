/**
 * The ops table, with one class for each op, and each op's layout in a batch.
 * An op validates a whole request, then stages it in the cache. It never touches memory.
 */
@NullMarked
package io.rdmo.internal.ops;

import org.jspecify.annotations.NullMarked;
