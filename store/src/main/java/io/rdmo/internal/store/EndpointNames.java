package io.rdmo.internal.store;

import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the name of an endpoint from its id, which is all that records hold. One thread uses it. */
public final class EndpointNames {
    private static final int MAX_REMEMBERED = 65_536;

    private final TargetStore target;
    private final Map<Long, String> names = new HashMap<>();
    private final Set<String> opened = new HashSet<>();
    private long lastId;
    private String lastName = "#0";

    public EndpointNames(TargetStore target) {
        this.target = target;
    }

    /** The endpoint's name, or {@code #} and the id if the endpoint is gone. */
    public String of(long id) throws IOException {
        if (id != lastId) {
            String name = names.get(id);
            lastName = name != null ? name : find(id);
            lastId = id;
        }
        return lastName;
    }

    /** Records a name that the caller already knows, which saves a search. */
    public void learn(long id, String name) {
        names.put(id, name);
        opened.add(name);
    }

    private String find(long id) throws IOException {
        if (names.size() >= MAX_REMEMBERED) {
            names.clear();
            opened.clear();
        }
        List<String> all = target.endpointNames();
        // New names first, and only then those that may have been dropped and recreated.
        for (boolean again : new boolean[] {false, true}) {
            for (int i = 0; i < all.size() && !names.containsKey(id); i++) {
                if (opened.add(all.get(i)) || again) {
                    read(all.get(i));
                }
            }
        }
        return names.computeIfAbsent(id, _ -> "#" + id);
    }

    private void read(String name) {
        try (Counters counters = target.endpoint(name).counters()) {
            names.put(counters.id(), name);
        } catch (IOException goneOrDamaged) {
            opened.remove(name);
        }
    }
}
