/**
 * What the commands share: their options, the TargetLocation that the options name, the Terminal, and output formats.
 * Start at Subcommand.
 */
@NullMarked
package io.rdmo.internal.cli.base;

import org.jspecify.annotations.NullMarked;
