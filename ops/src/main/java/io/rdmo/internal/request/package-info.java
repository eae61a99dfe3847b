/**
 * The layouts of batches and requests, their statuses and their limits.
 * The client writes batches, and the engine reads them, through these classes alone.
 */
@NullMarked
package io.rdmo.internal.request;

import org.jspecify.annotations.NullMarked;
