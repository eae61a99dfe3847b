package io.rdmo.internal.history;

/**
 * All that it takes to run one group again on its own.
 *
 * @param position that of its entry in the journal
 * @param starts where in its queue each of the group's endpoints stood before it
 */
@SuppressWarnings("ArrayRecordComponent") // There may be thousands of each, so they are kept small.
record Bookmark(long position, long[] starts) {}
