package io.rdmo.internal.link;

import io.rdmo.internal.fabric.AdapterOptions;
import io.rdmo.internal.fabric.Provider;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes an authenticated connection through probing to a ready link. Neither side opens a data port before this step.
 *
 * <pre>
 * client  the number of providers that it can use, and their names
 * worker  1, the chosen provider, its address, its longest message, the lease in nanoseconds;
 *         or 0, the reason for refusing, whether the refusal is permanent
 * client  its address, its longest message
 * </pre>
 */
public final class LinkSetup {
    private static final int MAX_PROVIDERS = 64;
    private static final int MAX_MESSAGE_BYTES = 16 << 10;
    private static final int MIN_BUFFER_BYTES = 256;

    /** A client gives up on a silent link well before its lease ends, so as to reconnect in time. */
    private static final int ATTEMPTS_PER_LEASE = 3;

    private LinkSetup() {}

    /** Sets up the client's side of a link. Takes ownership of the wire, and closes the wire on failure. */
    public static Link dial(Wire wire, LinkSettings settings, Role role, Deadline deadline) throws IOException {
        Link link = null;
        try {
            InetAddress address = dataAddress(wire, settings);
            List<String> names = usable(settings, address);
            Message offer = new Message().put(names.size());
            names.forEach(offer::put);
            wire.send(offer, deadline);
            Message answer = wire.receive(MAX_MESSAGE_BYTES, deadline);
            if (!answer.flag()) {
                String why = answer.text();
                throw answer.flag() ? new Denied(why) : new IOException(why);
            }
            link = new Link(
                    wire,
                    options(settings, answer.text(), address, role),
                    wire.secret(),
                    new MemoryBudget(Long.MAX_VALUE));
            wire.send(introduce(link, new Message()), deadline);
            byte[] peer = answer.bytes();
            int longest = answer.number(MIN_BUFFER_BYTES, Integer.MAX_VALUE);
            long lease = Math.max(1, answer.number());
            link.probe(peer, longest, lease, lease / ATTEMPTS_PER_LEASE, true, deadline);
            return link;
        } catch (IOException | RuntimeException e) {
            close(wire, link);
            throw e;
        }
    }

    /** Sets up the worker's side of a link. Takes ownership of the wire, and closes the wire on failure. */
    public static Link accept(Wire wire, LinkSettings settings, Role role, MemoryBudget budget, Deadline deadline)
            throws IOException {
        Link link = null;
        try {
            Message offer = wire.receive(MAX_MESSAGE_BYTES, deadline);
            List<String> offered = new ArrayList<>();
            for (int left = offer.number(0, MAX_PROVIDERS); left > 0; left--) {
                offered.add(offer.text());
            }
            link = openCommon(wire, settings, role, budget, offered, deadline);
            long lease = settings.patience().toNanos();
            Message answer =
                    new Message().put(true).put(link.adapter().provider().name());
            wire.send(introduce(link, answer).put(lease), deadline);
            Message client = wire.receive(MAX_MESSAGE_BYTES, deadline);
            link.probe(
                    client.bytes(), client.number(MIN_BUFFER_BYTES, Integer.MAX_VALUE), lease, lease, false, deadline);
            return link;
        } catch (IOException | RuntimeException e) {
            close(wire, link);
            throw e;
        }
    }

    private static Link openCommon(
            Wire wire, LinkSettings settings, Role role, MemoryBudget budget, List<String> offered, Deadline deadline)
            throws IOException {
        try {
            InetAddress address = dataAddress(wire, settings);
            List<String> own = usable(settings, address);
            String name = own.stream()
                    .filter(offered::contains)
                    .findFirst()
                    .orElseThrow(() -> new Denied("it has the providers " + own + ", and the client " + offered));
            return new Link(wire, options(settings, name, address, role), ~wire.secret(), budget);
        } catch (IOException e) {
            wire.send(
                    new Message()
                            .put(false)
                            .put("on its side, " + e.getMessage())
                            .put(e instanceof Denied),
                    deadline);
            throw e;
        }
    }

    /** Turns away a client for which the worker has no room. The client may try again. */
    public static void refuse(Wire wire, String why, Deadline deadline) throws IOException {
        wire.receive(MAX_MESSAGE_BYTES, deadline);
        wire.send(new Message().put(false).put(why).put(false), deadline);
    }

    /** Returns each provider and device that these settings allow. Throws if there is none, or no libfabric. */
    public static List<String> check(LinkSettings settings) throws Denied {
        InetAddress address = settings.address();
        List<String> providers = allowed(settings).stream()
                .filter(provider -> address == null || reaches(provider, address, settings.provider() != null))
                .map(provider -> provider.name() + " on " + provider.device())
                .distinct()
                .toList();
        if (providers.isEmpty()) {
            throw new Denied(nothing(settings, address == null ? "" : " at " + address.getHostAddress()));
        }
        return providers;
    }

    /** The names of the providers that have the address: an exact match for the settings first, then best first. */
    private static List<String> usable(LinkSettings settings, InetAddress address) throws Denied {
        List<String> names = allowed(settings).stream()
                .filter(provider -> reaches(provider, address, settings.provider() != null))
                .map(Provider::name)
                .distinct()
                .sorted(Comparator.comparing(name -> !name.equals(settings.provider())))
                .toList();
        if (names.isEmpty()) {
            throw new Denied(nothing(settings, " at " + address.getHostAddress()));
        }
        return names;
    }

    /** Whether the provider serves the address. Loopback means tcp, unless another is named. efa has no IP address. */
    private static boolean reaches(Provider provider, InetAddress address, boolean isAskedFor) {
        if (address.isLoopbackAddress()) {
            return isAskedFor || provider.name().startsWith("tcp");
        }
        return provider.address() == null || address.equals(provider.address());
    }

    private static List<Provider> allowed(LinkSettings settings) throws Denied {
        String name = settings.provider();
        return present().stream()
                .filter(provider ->
                        name == null || List.of(name, name + ";ofi_rxm").contains(provider.name()))
                .filter(provider ->
                        settings.device() == null || settings.device().equals(provider.device()))
                .toList();
    }

    private static String nothing(LinkSettings settings, String where) throws Denied {
        return "libfabric offers no provider" + (settings.provider() == null ? "" : " " + settings.provider())
                + (settings.device() == null ? "" : " on " + settings.device()) + where + "; it has " + present();
    }

    private static List<Provider> present() throws Denied {
        try {
            return Provider.present();
        } catch (IOException e) {
            throw new Denied(String.valueOf(e.getMessage()));
        }
    }

    private static InetAddress dataAddress(Wire wire, LinkSettings settings) throws IOException {
        return settings.address() != null
                ? settings.address()
                : wire.localSocket().getAddress();
    }

    private static AdapterOptions options(LinkSettings settings, String provider, InetAddress address, Role role) {
        return AdapterOptions.at(address)
                .withProvider(provider, settings.device())
                .withBuffers(Fragments.MAX_BYTES, role.receiveBuffers, role.transmitBuffers);
    }

    private static Message introduce(Link link, Message message) {
        return message.put(link.adapter().address()).put(link.adapter().limits().messageBytes());
    }

    private static void close(Wire wire, @Nullable Link link) {
        if (link != null) {
            link.close();
        }
        wire.close();
    }
}
