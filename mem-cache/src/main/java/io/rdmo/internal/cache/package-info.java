/**
 * Where ops stage a group's effects: the word cache and the write combiner.
 * The package has no I/O, threads or clock, and only the engine's thread uses it.
 */
@NullMarked
package io.rdmo.internal.cache;

import org.jspecify.annotations.NullMarked;
