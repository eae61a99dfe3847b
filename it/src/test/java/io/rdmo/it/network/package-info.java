/** What remote writers and hosts are promised when links are cut and parties stop or die: on loopback, and in namespaces. */
package io.rdmo.it.network;
