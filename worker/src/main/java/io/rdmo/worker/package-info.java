/** The worker, for a program or a test that runs one in its own JVM. */
@NullMarked
package io.rdmo.worker;

import org.jspecify.annotations.NullMarked;
