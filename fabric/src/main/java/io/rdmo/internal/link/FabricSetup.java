package io.rdmo.internal.link;

import io.rdmo.internal.fabric.AdapterOptions;
import io.rdmo.internal.fabric.Provider;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes a link that libfabric carries through probing, after {@link LinkSetup}. No data port is opened before this.
 *
 * <pre>
 * client  the number of providers that it can use, and their names
 * worker  1, the chosen provider, its address, its longest message; or a refusal, as in {@link LinkSetup}
 * client  its address, its longest message
 * </pre>
 */
final class FabricSetup {
    private static final int MIN_BUFFER_BYTES = 256;

    private FabricSetup() {}

    static FabricLink dial(Wire wire, LinkSettings settings, Role role, Deadline deadline) throws IOException {
        InetAddress address = dataAddress(wire, settings);
        wire.send(new Message().putList(offered(settings, address), Message::put), deadline);
        Message answer = LinkSetup.receiveConsent(wire, deadline);
        FabricLink link = new FabricLink(
                wire,
                options(settings, answer.text(), address, role),
                wire.connection().secret(),
                new MemoryBudget(Long.MAX_VALUE));
        try {
            wire.send(introduce(link, new Message()), deadline);
            link.probe(answer.bytes(), answer.number(MIN_BUFFER_BYTES, Integer.MAX_VALUE), true, deadline);
            return link;
        } catch (IOException | RuntimeException e) {
            link.close();
            throw e;
        }
    }

    private static List<String> offered(LinkSettings settings, InetAddress address) throws Denied {
        try {
            return usable(settings, address);
        } catch (Denied e) {
            throw settings.wantsFabric()
                    ? e
                    : new Denied("it was started with a provider, so its clients need libfabric, and here "
                            + e.getMessage());
        }
    }

    static FabricLink accept(Wire wire, LinkSettings settings, Role role, MemoryBudget budget, Deadline deadline)
            throws IOException {
        List<String> offered =
                wire.receive(LinkSetup.MAX_MESSAGE_BYTES, deadline).list(Message::text);
        FabricLink link = openCommon(wire, settings, role, budget, offered);
        try {
            Message answer =
                    new Message().put(true).put(link.adapter().provider().name());
            wire.send(introduce(link, answer), deadline);
            Message client = wire.receive(LinkSetup.MAX_MESSAGE_BYTES, deadline);
            link.probe(client.bytes(), client.number(MIN_BUFFER_BYTES, Integer.MAX_VALUE), false, deadline);
            return link;
        } catch (IOException | RuntimeException e) {
            link.close();
            throw e;
        }
    }

    private static FabricLink openCommon(
            Wire wire, LinkSettings settings, Role role, MemoryBudget budget, List<String> offered) throws IOException {
        try {
            InetAddress address = dataAddress(wire, settings);
            List<String> own = usable(settings, address);
            String name = own.stream()
                    .filter(offered::contains)
                    .findFirst()
                    .orElseThrow(() -> new Denied("it has the providers " + own + ", and the client " + offered));
            return new FabricLink(
                    wire,
                    options(settings, name, address, role),
                    ~wire.connection().secret(),
                    budget);
        } catch (IOException e) {
            String why = "on its side, " + e.getMessage();
            LinkSetup.refuse(wire, e instanceof Denied ? new Denied(why) : new IOException(why));
            throw e;
        }
    }

    static List<String> check(LinkSettings settings) throws Denied {
        return allowed(settings, settings.address()).stream()
                .map(provider -> provider.name() + " on " + provider.device())
                .distinct()
                .toList();
    }

    /** The names of the providers that have the address: an exact match for the settings first, then best first. */
    private static List<String> usable(LinkSettings settings, InetAddress address) throws Denied {
        return allowed(settings, address).stream()
                .map(Provider::name)
                .distinct()
                .sorted(Comparator.comparing(name -> !name.equals(settings.provider())))
                .toList();
    }

    /** Whether the provider serves the address. Loopback means tcp, unless another is named. efa has no IP address. */
    private static boolean reaches(Provider provider, InetAddress address, boolean isAskedFor) {
        if (address.isLoopbackAddress()) {
            return isAskedFor || provider.name().startsWith("tcp");
        }
        return provider.address() == null || address.equals(provider.address());
    }

    /** The providers that fit the settings, and the address if one is given. Throws if there is none. */
    private static List<Provider> allowed(LinkSettings settings, @Nullable InetAddress address) throws Denied {
        String name = settings.provider();
        String device = settings.device();
        List<Provider> present = present();
        List<Provider> allowed = present.stream()
                .filter(provider ->
                        name == null || List.of(name, name + ";ofi_rxm").contains(provider.name()))
                .filter(provider -> device == null || device.equals(provider.device()))
                .filter(provider -> address == null || reaches(provider, address, name != null))
                .toList();
        if (allowed.isEmpty()) {
            throw new Denied("libfabric offers no provider" + (name == null ? "" : " " + name)
                    + (device == null ? "" : " on " + device)
                    + (address == null ? "" : " at " + address.getHostAddress()) + "; it has " + present);
        }
        return allowed;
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
                : wire.connection().localSocket().getAddress();
    }

    private static AdapterOptions options(LinkSettings settings, String provider, InetAddress address, Role role) {
        return AdapterOptions.at(address)
                .withProvider(provider, settings.device())
                .withBuffers(Fragments.MAX_BYTES, role.receiveBuffers, role.transmitBuffers);
    }

    private static Message introduce(FabricLink link, Message message) {
        return message.put(link.adapter().address()).put(link.adapter().limits().messageBytes());
    }
}
