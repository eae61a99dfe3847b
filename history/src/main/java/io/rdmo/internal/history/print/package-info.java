/**
 * Recorded requests as text and as script lines. Whatever bytes a payload has, no control code comes out.
 */
@NullMarked
package io.rdmo.internal.history.print;

import org.jspecify.annotations.NullMarked;
