/** What a worker's ports let in, and what they keep out. Each test starts its own worker, on loopback. */
package io.rdmo.worker.security;
