/**
 * The page of {@code inspect --html}. It sums requests up as they pass, so its size has a limit however many there are.
 */
@NullMarked
package io.rdmo.internal.history.page;

import org.jspecify.annotations.NullMarked;
