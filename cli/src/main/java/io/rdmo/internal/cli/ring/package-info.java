/** The commands for rings: push turns lines into records, and tail turns records into lines. */
@NullMarked
package io.rdmo.internal.cli.ring;

import org.jspecify.annotations.NullMarked;
