/** The journal's files: their layout, the writer that an engine uses, and the reader that history uses. */
@NullMarked
package io.rdmo.internal.journal;

import org.jspecify.annotations.NullMarked;
