package io.rdmo.internal.history;

/**
 * Everything needed to run one group again on its own.
 *
 * @param position the position of the group's entry in the journal
 * @param starts the queue position of each of the group's endpoints before the group ran
 */
@SuppressWarnings("ArrayRecordComponent") // There may be thousands of each, so they are kept small.
record Bookmark(long position, long[] starts) {}
