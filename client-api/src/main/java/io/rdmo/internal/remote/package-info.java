/** The client of a remote worker: calls over the control connection, batches over a link, and exposed memory. */
@NullMarked
package io.rdmo.internal.remote;

import org.jspecify.annotations.NullMarked;
