/**
 * The command line: one class a command, each run against a Terminal so that tests need no process.
 * Main turns a command's exception into a message and an exit status. A command that has helpers is in a package with them.
 */
@NullMarked
package io.rdmo.internal.cli;

import org.jspecify.annotations.NullMarked;
