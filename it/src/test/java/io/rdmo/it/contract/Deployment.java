package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;

import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.testing.Sandbox;
import io.rdmo.testing.WorkerSandbox;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestWatcher;

/**
 * A worker, an initiator and the owner of one target's memory. Links are slow to open, so all the tests of a class
 * share these, and three regions. At the end its {@link Sandbox} looks for leaks and complaints.
 */
final class Deployment implements BeforeAllCallback, AfterAllCallback, TestWatcher {
    static final String TARGET = "contract";
    static final int BACKLOG_BYTES = 1 << 20;

    enum Kind {
        /** Everyone opens the directory. */
        SIDECAR,
        /** The initiator connects, and the regions are in the worker's directory. */
        NETWORK,
        /** The initiator connects, and so does the owner, to expose each region. */
        DPU
    }

    /** Where a region's bytes are, in a deployment whose owner has that choice. */
    enum Backing {
        MEMORY,
        FILE
    }

    /** One region, as the initiator names it and as its owner holds it. */
    record Views(Region named, Region owned) {}

    final Kind kind;
    final WorkerSandbox sandbox = new WorkerSandbox();
    Transport transport;
    String address;
    Rdmo initiator;
    Target target;
    Target owner;
    Views words;
    Views data;
    Views ring;

    private final Transport.Carrier carrier;
    private Worker worker;
    private ExtensionContext failed;
    private int names;
    private boolean servesResp;

    Deployment(Kind kind) {
        this(kind, Transport.Carrier.SOCKET);
    }

    Deployment(Kind kind, Transport.Carrier carrier) {
        this.carrier = carrier;
        this.kind = kind;
    }

    Deployment withResp() {
        servesResp = true;
        return this;
    }

    String respAddress() {
        return worker.respAddress().orElseThrow();
    }

    @Override
    public void beforeAll(ExtensionContext context) throws IOException {
        if (!context.getEnclosingTestClasses().isEmpty()) {
            return;
        }
        sandbox.beforeEach(context);
        if (kind != Kind.SIDECAR) {
            transport = Transport.chosen(carrier, sandbox.file("token"));
            address = transport.host() + ":0";
        }
        startWorker(false);
        initiator = connect();
        target = initiator.target(TARGET);
        owner = (kind == Kind.DPU ? connect() : sandbox.open()).target(TARGET);
        words = region("words", 4096, Backing.MEMORY);
        data = region("data", 2 << 20, Backing.FILE);
        ring = ring("ring", 4096, Backing.MEMORY);
    }

    /** Another client, which comes the way that the initiator does. */
    Rdmo connect() {
        return kind == Kind.SIDECAR ? sandbox.open() : sandbox.own(Rdmo.connect(address, transport.options()));
    }

    String newName(String stem) {
        return stem + "-" + ++names;
    }

    Views region(String name, long size, Backing backing) throws IOException {
        if (kind != Kind.DPU) {
            return new Views(target.create(name, size), owner.region(name));
        }
        return views(backing == Backing.FILE ? owner.expose(name, file(size)) : owner.expose(name, memory(size)));
    }

    Views ring(String name, long size, Backing backing) throws IOException {
        if (kind != Kind.DPU) {
            return new Views(target.createRing(name, size), owner.region(name));
        }
        return views(
                backing == Backing.FILE ? owner.exposeRing(name, file(size)) : owner.exposeRing(name, memory(size)));
    }

    private Views views(Region exposed) {
        return new Views(target.region(exposed.name()), exposed);
    }

    static MemorySegment memory(long size) {
        return Arena.ofAuto().allocate(size, Long.BYTES);
    }

    Path file(long size) throws IOException {
        return Files.write(sandbox.file(newName("exposed") + ".region"), new byte[Math.toIntExact(size)]);
    }

    void drop(Views region) {
        owner.dropRegion(region.owned().name(), PATIENCE);
    }

    void stopWorker() {
        worker.close();
    }

    /** Each listens where the last did. */
    void startWorker(boolean sync) throws IOException {
        Worker.Builder settings = Worker.builder().backlogBytes(BACKLOG_BYTES).sync(sync);
        if (kind != Kind.SIDECAR) {
            settings.listen(address, transport.options());
        }
        if (kind == Kind.DPU && worker != null) {
            sandbox.expectError("is not exposed");
        }
        if (servesResp) {
            settings.resp("unix:" + sandbox.file("resp.sock"));
        }
        worker = settings.start(sandbox.directory());
        address = worker.address().orElse(null);
    }

    @Override
    public void testFailed(ExtensionContext context, Throwable cause) {
        failed = context;
    }

    @Override
    public void afterAll(ExtensionContext context) throws Exception {
        if (context.getEnclosingTestClasses().isEmpty()) {
            // Closed first, so that it does not complain of the owner's leaving.
            if (worker != null) {
                sandbox.own(worker);
            }
            // The sandbox prints the log only for a context that has failed.
            sandbox.afterEach(failed != null ? failed : context);
        }
    }
}
