/**
 * The command line: one class a command, each run against a Terminal so that tests need no process.
 * Main turns a command's exception into a message and an exit status. A command with helper classes has its own package.
 */
@NullMarked
package io.rdmo.internal.cli;

import org.jspecify.annotations.NullMarked;
