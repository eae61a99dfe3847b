/**
 * Links between two hosts: an admitted connection, and an ordered stream of frames with heartbeats, which that socket
 * or libfabric carries. Remote memory is built on links.
 */
@NullMarked
package io.rdmo.internal.link;

import org.jspecify.annotations.NullMarked;
