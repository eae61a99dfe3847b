/**
 * Recorded requests as text and as script lines. Whatever bytes a payload has, the output has no control codes.
 */
@NullMarked
package io.rdmo.internal.history.print;

import org.jspecify.annotations.NullMarked;
