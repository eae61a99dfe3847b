/** The commands that read a target's record: inspect, replay, blame and export. Start at HistoryCommand. */
@NullMarked
package io.rdmo.internal.cli.history;

import org.jspecify.annotations.NullMarked;
