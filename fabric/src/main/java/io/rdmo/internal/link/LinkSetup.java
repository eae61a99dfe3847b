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
 * Takes a link from connecting, through probing, to ready. Only now does either side open a data port.
 *
 * <pre>
 * client  the number of providers that it can use, and their names
 * worker  1, the one chosen, its address, its longest message, the lease in nanoseconds; or 0, why not, whether for good
 * client  its address, its longest message
 * </pre>
 */
public final class LinkSetup {
    private static final int MAX_PROVIDERS = 64;
    private static final int MAX_MESSAGE_BYTES = 16 << 10;
    private static final int MIN_BUFFER_BYTES = 256;

    /** A client gives up on a link well before its lease ends, so that it is back in time. */
    private static final int ATTEMPTS_PER_LEASE = 3;

    private LinkSetup() {}

    /** The client's side. The link owns the wire, even if this throws. */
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

    /** The worker's side. The link owns the wire, even if this throws. */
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

    /** The worker's side, for a client that it has no room for. */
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

    /** The names of the providers that have the address: the very one that was asked for, and then the best. */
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

    /** Loopback means tcp, unless another is asked for. efa has no IP address. */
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
                .withProvider(provider)
                .withDevice(settings.device())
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
