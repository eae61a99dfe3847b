/**
 * What rdmo needs of Linux and Java does not offer: futexes, locks that follow an open file,
 * and populating a mapping ahead of its writer.
 */
@NullMarked
package io.rdmo.internal.os;

import org.jspecify.annotations.NullMarked;
