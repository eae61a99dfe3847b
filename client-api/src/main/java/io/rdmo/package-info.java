/**
 * The API for initiators, which enqueue requests, and for owners, which create regions and read them. Start at {@link
 * io.rdmo.Rdmo}. No argument may be null. The library prints nothing and never exits the JVM, and it starts threads
 * only for a {@linkplain io.rdmo.Rdmo#connect connection}.
 */
@NullMarked
package io.rdmo;

import org.jspecify.annotations.NullMarked;
