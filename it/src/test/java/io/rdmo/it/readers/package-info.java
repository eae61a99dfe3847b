/**
 * Tests of the readers in C and Python, each in a process of its own against a live worker. A small program in each
 * language takes the same commands, so one test serves both.
 */
package io.rdmo.it.readers;
