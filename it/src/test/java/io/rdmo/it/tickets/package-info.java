/** The storms' load of requests that ask for results, and the audit of those results against memory. */
package io.rdmo.it.tickets;
