/**
 * The Linux features that rdmo needs and Java lacks: futexes, locks that belong to an open file, and prefaulting a
 * mapping ahead of its writer.
 */
@NullMarked
package io.rdmo.internal.os;

import org.jspecify.annotations.NullMarked;
