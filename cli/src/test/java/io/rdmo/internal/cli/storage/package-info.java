/** What is stored, under retention, damage and reboots, and as an earlier version left it. */
package io.rdmo.internal.cli.storage;
