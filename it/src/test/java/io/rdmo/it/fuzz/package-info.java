/**
 * Coverage-guided fuzzing of every parser, by Jazzer in a child JVM. A target that needs a package-private class lies in
 * that class's package.
 */
package io.rdmo.it.fuzz;
