/** The status command: a table or JSON, once or again and again. */
@NullMarked
package io.rdmo.internal.cli.status;

import org.jspecify.annotations.NullMarked;
