package io.rdmo.internal.monitor;

import io.rdmo.internal.link.Address;
import java.time.Duration;

/**
 * Where a worker answers HTTP.
 *
 * @param patience how long a thread may be stuck, and how long a request may take
 */
public record HttpSettings(Address address, Duration patience) {
    /** Throws {@link IllegalArgumentException} if the text is not an address. */
    public static HttpSettings at(String address) {
        return new HttpSettings(Address.parse(address), Duration.ofSeconds(30));
    }
}
