/**
 * Everything that a client and a worker say to each other once the client is admitted: calls, batches, reads and exposed
 * memory. Each message is written and read here. A link only carries them.
 */
@NullMarked
package io.rdmo.internal.protocol;

import org.jspecify.annotations.NullMarked;
