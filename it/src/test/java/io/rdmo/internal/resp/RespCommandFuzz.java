package io.rdmo.internal.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import io.rdmo.it.fuzz.FuzzTarget;
import io.rdmo.testing.RespClient;
import io.rdmo.worker.Worker;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Each line is a command, with spaces between its arguments. Each gets one whole answer that is no fault, and the
 * endpoint's last number rises by just the writes whose answers say that they were enqueued.
 */
public final class RespCommandFuzz implements FuzzTarget {
    private static final Pattern ERROR =
            Pattern.compile("-(ERR |NOPROTO |WRONGPASS |EXECABORT |UNKNOWN (NUMBER_EXPIRED|RESULT_LOST) "
                    + "|(REJECTED|UNAVAILABLE|PENDING|REFUSED) [A-Z_]+ )[ -~]*");
    private static final Pattern OTHER_ENDPOINT = Pattern.compile("t/(?!(e|words|data|ring|new)$)[\\w.-]+");
    private static final Name ENDPOINT = new Name("t", "e");

    private final Store store;

    public RespCommandFuzz(Path scratch) throws IOException {
        Rdmo rdmo = Rdmo.open(scratch.resolve("rdmo"));
        Target target = rdmo.target("t");
        target.create("words", 4096);
        target.create("data", 4096);
        target.createRing("ring", 64 << 20).createReader("r");
        Worker.start(scratch.resolve("rdmo"));
        store = new Store(rdmo, (_, _, _, _) -> false, Limits.DEFAULTS);
    }

    @Override
    public List<byte[]> seeds() {
        return Stream.of(
                        "RDMO.PUSH t/e * ring a --result\nRDMO.NEXT t/ring r - 2 5\nRDMO.RELEASE t/ring r 16",
                        "RDMO.ADD t/e 1 words 0 1\nRDMO.ADD t/e * words 8 1 --fence",
                        "RDMO.ADD t/e * words 8 1 --if words 0 9\nRDMO.FLUSH t/e",
                        "RDMO.APPEND t/e * words 16 data abc --slice 8 64 --flush --writer w\nRDMO.LAST t/e",
                        "MULTI\nRDMO.SCATTER t/e * data 0 a data 9 b --guard words 24\nRDMO.FLUSH t/e --after 2\nEXEC",
                        "RDMO.READ t/data 0 9\nRDMO.COUNTER t/words 0\nRDMO.ROW t/words 24 data 0 4\nRDMO.REGIONS t",
                        "RDMO.CREATE t/new 512 --ring\nRDMO.READER t/ring r --at-tail\nRDMO.CLOSE t/ring r",
                        "HELLO 3 AUTH u pw SETNAME n\nCLIENT GETNAME\nCONFIG GET save\nPING x\nRDMO.HELP\nMULTI\nDISCARD")
                .map(text -> text.getBytes(ISO_8859_1))
                .toList();
    }

    @Override
    public String run(byte[] input) throws IOException {
        Deque<Command> queue = new ArrayDeque<>();
        Access access = new OneTargetAccess();
        RespParser parser =
                new RespParser(new CommandBuilder(queue::add, new InputMemory(new InputMemory.Total()), access));
        for (String line : new String(input, ISO_8859_1).split("\n", -1)) {
            // Each new name would make an endpoint or a region, which takes too long.
            if (Stream.of(line.split(" ", -1)).noneMatch(OTHER_ENDPOINT.asMatchPredicate())) {
                byte[] command = RespClient.command(line).getBytes(ISO_8859_1);
                parser.parse(command, command.length);
            }
        }
        List<Command> commands = List.copyOf(queue);
        long before = last();

        InputStream answers = serve(queue, access);

        long highest = before;
        boolean isSure = true;
        String outcome = "answered";
        for (Command command : commands) {
            Object answer = RespClient.read(answers);
            Verb verb = new Words().verb(command);
            boolean isWrite = verb != null && verb.isRequest();
            for (Object each :
                    verb == Verb.EXEC && answer instanceof List<?> all ? all : Collections.singletonList(answer)) {
                if (each instanceof String text
                        && text.startsWith("-")
                        && (isWrite || verb == Verb.EXEC || verb == null)) {
                    FuzzTarget.require(ERROR.matcher(text).matches(), "an error has its words: " + text);
                    isSure &= !text.startsWith("-PENDING") && !text.startsWith("-REFUSED");
                    outcome = text.startsWith("-REFUSED") ? "refused" : "rejected";
                } else if (isWrite || verb == Verb.EXEC) {
                    Object number = each instanceof List<?> result ? result.getFirst() : each;
                    highest = Math.max(highest, number instanceof Long known ? known : 0);
                }
            }
            FuzzTarget.require(!String.valueOf(answer).contains("has logged a fault"), "no fault: " + answer);
        }
        FuzzTarget.require(answers.read() < 0, "each command has one answer");
        FuzzTarget.require(!isSure || last() <= highest, "a write that took a number was told so");
        return outcome;
    }

    private InputStream serve(Deque<Command> queue, Access access) {
        Session session = new Session(store, access, 1, () -> true);
        Replies replies = new Replies(UnpooledByteBufAllocator.DEFAULT, new OutputMemory());
        while (!queue.isEmpty()) {
            Task task = session.next(queue, false);
            if (!session.run(task, replies, null)) {
                session.run(task, replies, new Wait(Duration.ofMillis(200), () -> false, () -> true));
            }
        }
        byte[] bytes = new byte[replies.bytes()];
        ByteBuf all = replies.take();
        if (all != null) {
            all.readBytes(bytes).release();
        }
        return new ByteArrayInputStream(bytes);
    }

    private long last() {
        Producer producer = store.producers.lock(ENDPOINT);
        producer.unlock();
        return producer.last;
    }
}
