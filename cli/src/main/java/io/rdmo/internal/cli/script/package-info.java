/**
 * The send command and its scripts: JSON Lines, one request a line. The way from bytes to the queue is ScriptText,
 * JsonLine, RequestParser, the op's row in OpForm, and then Sender. None of them holds more than one request.
 * ResultPrinter prints the results.
 */
@NullMarked
package io.rdmo.internal.cli.script;

import org.jspecify.annotations.NullMarked;
