/**
 * Links between two hosts: an admitted connection, and an ordered stream of frames with heartbeats, which that socket
 * or libfabric carries. A link does not know what its frames mean.
 */
@NullMarked
package io.rdmo.internal.link;

import org.jspecify.annotations.NullMarked;
