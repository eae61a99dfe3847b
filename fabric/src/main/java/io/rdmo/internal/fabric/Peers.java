package io.rdmo.internal.fabric;

import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;

/** One port's address vector. Providers differ on inserting an address twice, so this class counts references. */
final class Peers {
    static final class Entry {
        final String address;
        final long handle;
        int users;

        Entry(String address, long handle) {
            this.address = address;
            this.handle = handle;
        }
    }

    private final Port port;
    private final Map<String, Entry> entries = new HashMap<>();

    Peers(Port port) {
        this.port = port;
    }

    Peer insert(byte[] address) throws FabricException {
        String name = HexFormat.of().formatHex(address);
        Entry entry = entries.get(name);
        if (entry == null) {
            entry = new Entry(name, port.insert(address));
            entries.put(name, entry);
        }
        entry.users++;
        return new Peer(this, entry);
    }

    void release(Entry entry) {
        if (--entry.users == 0 && entries.remove(entry.address) != null) {
            port.remove(entry.handle);
        }
    }

    /** Forgets every entry. Call it once the port has closed. */
    void forget() {
        entries.clear();
    }
}
