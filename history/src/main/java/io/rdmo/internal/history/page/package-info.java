/**
 * The page of {@code inspect --html}. Requests are summarized as they are read, so the size of the page is bounded.
 */
@NullMarked
package io.rdmo.internal.history.page;

import org.jspecify.annotations.NullMarked;
