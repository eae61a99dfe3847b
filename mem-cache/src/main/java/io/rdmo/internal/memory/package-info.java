/**
 * The port to a target's memory, and its implementation over mapped files.
 * Memory is addressed by a region's generation and an offset, never by address.
 */
@NullMarked
package io.rdmo.internal.memory;

import org.jspecify.annotations.NullMarked;
