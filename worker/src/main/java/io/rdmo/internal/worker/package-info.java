/**
 * The worker's threads. Engine threads apply requests and never wait for a file, and one supervisor thread finds and
 * opens the targets, regions and endpoints for them.
 */
@NullMarked
package io.rdmo.internal.worker;

import org.jspecify.annotations.NullMarked;
