/** The history page, in a real browser. */
package io.rdmo.it.history;
