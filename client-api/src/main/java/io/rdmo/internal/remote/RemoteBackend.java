package io.rdmo.internal.remote;

import io.rdmo.internal.backend.Backend;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.os.Platform;
import io.rdmo.internal.protocol.Call;
import io.rdmo.internal.store.Names;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;

/** The directory of a worker on another host. The constructor sends nothing. */
public final class RemoteBackend implements Backend {
    final Uplink uplink;
    final RemoteReads reads;
    private final ControlClient client;
    private final List<Exposer> exposers = new ArrayList<>();
    private boolean closed;

    public RemoteBackend(Address worker, LinkSettings settings) throws IOException {
        Platform.checkMachine();
        client = new ControlClient(worker, settings);
        uplink = new Uplink(client);
        reads = new RemoteReads(client);
    }

    @Override
    public RemoteTarget target(String name) throws IOException {
        return lookUp(name, true).orElseThrow(() -> new ProtocolException(client + " did not make target " + name));
    }

    @Override
    public Optional<TargetBackend> findTarget(String name) throws IOException {
        return lookUp(name, false).map(TargetBackend.class::cast);
    }

    private Optional<RemoteTarget> lookUp(String name, boolean make) throws IOException {
        Message question = Call.TARGET.ask(Names.check("target", name), 0).put(make);
        Message answer = make ? client.change(question, ControlClient.REPEATABLE) : client.ask(question);
        return answer.optional(found -> new RemoteTarget(this, client, name, found.number()));
    }

    @Override
    public List<String> targetNames() throws IOException {
        return client.ask(Call.TARGETS.ask("", 0)).list(Message::text);
    }

    @Override
    public void dropTarget(String name, boolean force, Duration timeout) throws IOException, TimeoutException {
        Message question = Call.DROP_TARGET.ask(Names.check("target", name), 0).put(force);
        try {
            client.change(question, timeout, "the list of targets says whether it is gone");
        } catch (TimeoutException droppedAllTheSame) {
            withdraw(exposer -> exposer.isOf(name));
            throw droppedAllTheSame;
        }
        withdraw(exposer -> exposer.isOf(name));
    }

    @Override
    public Runnable keep(MemorySegment memory) {
        KeptSpans.Span span = new KeptSpans.Span(memory);
        uplink.runAsOwner(() -> uplink.spans.add(span));
        return () -> uplink.runAsOwner(() -> uplink.spans.remove(span));
    }

    synchronized Exposer adopt(Exposer exposer) {
        exposers.removeIf(Exposer::hasEnded);
        exposer.start();
        if (closed) {
            exposer.close();
            throw new IllegalStateException("the connection to " + client + " is closed");
        }
        exposers.add(exposer);
        return exposer;
    }

    /** Stops exposing a region that has been dropped, if this connection exposes it. */
    void withdraw(TargetBackend target, String region) {
        withdraw(exposer -> exposer.isOf(target, region));
    }

    private synchronized void withdraw(Predicate<Exposer> isDropped) {
        for (Exposer exposer : List.copyOf(exposers)) {
            if (isDropped.test(exposer)) {
                exposer.close();
                exposer.markDropped();
                exposers.remove(exposer);
            }
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        uplink.close();
        exposers.forEach(Exposer::close);
        client.close();
        reads.close();
    }

    @Override
    public String toString() {
        return client.toString();
    }
}
