/** The worker's end of exposed memory: an engine's transfers, carried out by RMA or as frames on a socket. */
@NullMarked
package io.rdmo.internal.exposed;

import org.jspecify.annotations.NullMarked;
