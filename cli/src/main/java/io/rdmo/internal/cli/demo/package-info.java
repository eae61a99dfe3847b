/**
 * The demo: the main job in real processes, with a crash in the middle and a check of every byte.
 * Producer is also a short example of the public API.
 */
@NullMarked
package io.rdmo.internal.cli.demo;

import org.jspecify.annotations.NullMarked;
