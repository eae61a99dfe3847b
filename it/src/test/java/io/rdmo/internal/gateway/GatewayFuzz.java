package io.rdmo.internal.gateway;

import static io.rdmo.it.fuzz.FuzzTarget.require;

import io.rdmo.internal.backend.LockedQueue;
import io.rdmo.internal.link.Grant;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.protocol.BatchFrames;
import io.rdmo.internal.protocol.Call;
import io.rdmo.internal.protocol.ExposeFrame;
import io.rdmo.internal.store.CatalogueEditor;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.it.fuzz.FuzzTarget;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * An input is a number and a message. The number picks a question, an expose or an open of an endpoint. The input acts
 * on a real directory, beside which lies a file that no input may touch.
 */
public final class GatewayFuzz implements FuzzTarget {
    private static final int QUESTION = 0;
    private static final int EXPOSING = 1;
    private static final int OPEN = 2;
    private static final int MOST_TARGETS = 16;
    private static final long LARGEST_REGION = 1 << 16;
    private static final long LONGEST_WAIT_NANOS = 1_000_000;

    private final Path scratch;
    private final Path bait;
    private final Directory directory;
    private final long identity;
    private final CallSession session;

    public GatewayFuzz(Path scratch) throws IOException {
        this.scratch = scratch;
        bait = Files.writeString(scratch.resolve("bait"), "untouched");
        directory = Directory.open(scratch.resolve("rdmo"));
        TargetStore target = directory.target("t");
        target.createRegion("r", 64, RegionShape.Kind.PLAIN, null);
        identity = target.control().identity();
        session = new CallSession(directory, new ExposedRegions(false), Duration.ZERO);
    }

    @Override
    public List<byte[]> seeds() {
        List<Message> seeds = new ArrayList<>();
        for (String name : List.of("r", "e", "../../../../bait", bait.toString())) {
            for (Call call : Call.values()) {
                boolean namesTarget = call == Call.TARGET || call == Call.DROP_TARGET;
                seeds.add(operands(call, question(call, namesTarget ? name : "t"), name));
            }
            seeds.add(exposeFrame(name));
            seeds.add(opening(name));
        }
        // Seeds run in any order on one directory. No question takes this name, so these two always succeed.
        seeds.add(exposeFrame("unasked"));
        seeds.add(opening("unasked"));
        return seeds.stream().map(Message::toArray).toList();
    }

    private Message exposeFrame(String region) {
        Message exposeFrame = new Message().put(EXPOSING).put("t").put(identity);
        exposeFrame.put(region).put(4096).put(0).put(bait.toString());
        return exposeFrame
                .put(1)
                .put(2)
                .put("1@host")
                .put(3)
                .put(0)
                .put(4)
                .put(5)
                .put("");
    }

    private Message opening(String endpoint) {
        Message opening = new Message().put(OPEN).put("t").put(identity);
        return opening.put(endpoint).put(false).put("1@host").put(3).put(false);
    }

    private Message question(Call call, String target) {
        return new Message()
                .put(QUESTION)
                .put(List.of(Call.values()).indexOf(call))
                .put(target)
                .put(identity);
    }

    private static Message operands(Call call, Message question, String name) {
        return switch (call) {
            case TARGET, REGION_NAME, ENDPOINT_NAME -> question.put(1);
            case DROP_TARGET -> question.put(true).put(0);
            case CREATE -> question.put(name).put(64).put(0);
            case CREATE_READER -> question.put("r").put(1).put(name).put(false);
            case READERS -> question.put(name).put(1);
            case DROP_READER -> question.put("r").put(1).put(name);
            case GROW -> question.put(name).put(128);
            case READ -> question.put(name).put(1).put(0).put(8);
            default -> question.put(name).put(0).put(0);
        };
    }

    @Override
    public String run(byte[] input) throws IOException {
        String outcome = isCostly(message(input)) ? "spared" : act(message(input));
        require(Disk.list(scratch).size() == 2, "nothing is made outside the directory");
        require(Files.readString(bait).equals("untouched"), "no file outside the directory is changed");
        return outcome;
    }

    private static Message message(byte[] bytes) {
        return Message.of(MemorySegment.ofArray(bytes), 0, bytes.length);
    }

    private String act(Message input) throws IOException {
        int kind = kind(input);
        if (kind == QUESTION) {
            return ask(input);
        }
        try {
            return kind == EXPOSING ? expose(ExposeFrame.read(input)) : open(BatchFrames.Open.read(input));
        } catch (IOException | IllegalArgumentException e) {
            return "refused";
        }
    }

    private String ask(Message question) throws IOException {
        Call call;
        try {
            call = Call.read(question);
        } catch (IOException noSuchCall) {
            return "failed";
        }
        // Whatever this throws would end the client's connection.
        return message(session.answer(call, question, Grant.ALL).toArray()).number() == 0 ? "answered" : "failed";
    }

    private static int kind(Message input) {
        try {
            return input.number(QUESTION, OPEN);
        } catch (IOException e) {
            return OPEN;
        }
    }

    private String expose(ExposeFrame exposeFrame) throws IOException {
        try (CatalogueEditor editor = TargetLookup.find(directory, exposeFrame.target(), exposeFrame.identity())
                .catalogue()
                .edit()) {
            editor.enterExposed(
                    exposeFrame.region(),
                    exposeFrame.size(),
                    exposeFrame.kind(),
                    exposeFrame.file(),
                    exposeFrame.exposedAt());
        }
        return "exposed";
    }

    private String open(BatchFrames.Open open) throws IOException {
        TargetStore target = TargetLookup.find(directory, open.target(), open.identity());
        LockedQueue.open(
                        target.endpoint(open.endpoint()),
                        open.unnamed(),
                        open.process(),
                        open.ticket(),
                        open.returning())
                .close();
        return "opened";
    }

    /** A client that has the token may fill the disk, and may wait as long as it likes. */
    private boolean isCostly(Message input) {
        try {
            if (kind(input) != QUESTION) {
                return false;
            }
            Call call = Call.read(input);
            String target = input.text();
            input.number();
            if (call == Call.TARGET) {
                return directory.targetNames().size() >= MOST_TARGETS;
            } else if (call == Call.DROP_TARGET) {
                // Every later input needs the first target.
                return target.equals("t");
            }
            input.text();
            return switch (call) {
                case CREATE -> input.number() > LARGEST_REGION;
                case DROP_REGION, PAUSE -> input.number() > LONGEST_WAIT_NANOS;
                case DROP_ENDPOINT -> {
                    input.flag();
                    yield input.number() > LONGEST_WAIT_NANOS;
                }
                default -> false;
            };
        } catch (IOException cutShort) {
            return false;
        }
    }
}
