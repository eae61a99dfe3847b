/**
 * The directory that initiators, owners and the worker share: its catalogues, locks and counters. Every change leaves
 * the directory usable, at whatever step the process dies.
 */
@NullMarked
package io.rdmo.internal.store;

import org.jspecify.annotations.NullMarked;
