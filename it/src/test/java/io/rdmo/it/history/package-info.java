/** Inspect, replay, blame and export, over real files and beside a real worker. */
package io.rdmo.it.history;
