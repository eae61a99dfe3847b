/** The commands for regions: region, read and expose. */
@NullMarked
package io.rdmo.internal.cli.region;

import org.jspecify.annotations.NullMarked;
