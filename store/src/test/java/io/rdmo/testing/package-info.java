/**
 * What the tests of several modules share. Each module adds the classes that need its own code, and passes them to later
 * modules in its test jar.
 */
package io.rdmo.testing;
