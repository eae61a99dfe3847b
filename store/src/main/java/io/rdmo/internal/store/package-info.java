/**
 * The directory that initiators, owners and the worker share: its catalogues, locks and counters.
 * Every change to it leaves it usable, at whatever step its process dies.
 */
@NullMarked
package io.rdmo.internal.store;

import org.jspecify.annotations.NullMarked;
