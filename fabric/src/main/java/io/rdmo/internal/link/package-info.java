/**
 * Links between two hosts: an authenticated control connection, and over the fabric an ordered stream of frames with
 * credits and heartbeats. Remote memory is built on links.
 */
@NullMarked
package io.rdmo.internal.link;

import org.jspecify.annotations.NullMarked;
