/** What is stored, as real processes and their system calls show it. */
package io.rdmo.it.storage;
