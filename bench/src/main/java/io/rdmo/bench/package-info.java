/**
 * The benchmarks: each system runs in processes of its own, and they take turns within one run.
 * Every round checks the memory that it wrote.
 */
@NullMarked
package io.rdmo.bench;

import org.jspecify.annotations.NullMarked;
