/** The doctor command: checks of the JVM, the directory and the fabric, each with its fix. */
@NullMarked
package io.rdmo.internal.cli.doctor;

import org.jspecify.annotations.NullMarked;
