/**
 * What the commands share: their options, the Place that those name, and the Terminal and forms in which they answer.
 * Start at Subcommand.
 */
@NullMarked
package io.rdmo.internal.cli.base;

import org.jspecify.annotations.NullMarked;
