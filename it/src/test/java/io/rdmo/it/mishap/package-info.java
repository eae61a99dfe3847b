/** A storm of operators' mishaps and kills, in real processes on real files. */
package io.rdmo.it.mishap;
