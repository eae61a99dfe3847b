/**
 * Where ops stage a group's effects: the word cache and the write combiner.
 * It has no I/O, threads or clock, and belongs to the engine's thread.
 */
@NullMarked
package io.rdmo.internal.cache;

import org.jspecify.annotations.NullMarked;
