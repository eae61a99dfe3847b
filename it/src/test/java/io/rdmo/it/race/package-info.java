/**
 * Two threads raced over each release and acquire pair, in the production classes. A race that needs a package-private
 * class lies in that class's package.
 */
package io.rdmo.it.race;
