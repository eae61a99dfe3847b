/**
 * An endpoint's batches, persisted as the excerpts of a Chronicle Queue that rolls by size.
 * No other package sees Chronicle.
 */
@NullMarked
package io.rdmo.internal.queue;

import org.jspecify.annotations.NullMarked;
