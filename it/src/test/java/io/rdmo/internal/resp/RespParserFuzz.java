package io.rdmo.internal.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rdmo.it.fuzz.FuzzTarget;
import io.rdmo.testing.RespClient;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Any bytes give the same commands however they are cut into reads, and all their memory is given back. */
public final class RespParserFuzz implements FuzzTarget {
    public RespParserFuzz(Path scratch) {}

    @Override
    public List<byte[]> seeds() {
        String write = RespClient.command("RDMO.PUSH t/e 1 ring", "a\r\nb");
        return Stream.of(
                        write + write,
                        "PING\r\n\r\n" + RespClient.command("ECHO", ""),
                        RespClient.command("RDMO.SCATTER t/e 1" + " data 0 x".repeat(20)),
                        "POST / HTTP/1.1\r\n\r\n" + write,
                        "*2\r\n$99999999\r\nab")
                .map(text -> text.getBytes(ISO_8859_1))
                .toList();
    }

    @Override
    public String run(byte[] input) {
        List<String> whole = parse(input, Math.max(1, input.length));
        FuzzTarget.require(parse(input, 1).equals(whole), "single bytes give the same commands");
        FuzzTarget.require(parse(input, 7).equals(whole), "short reads give the same commands");
        FuzzTarget.require(
                whole.stream().limit(Math.max(0, whole.size() - 1)).noneMatch(each -> each.startsWith("-ERR")),
                "nothing follows bytes that are not RESP");
        return whole.isEmpty() ? "waiting" : whole.getLast().startsWith("-") ? "refused" : "parsed";
    }

    private static List<String> parse(byte[] input, int readBytes) {
        List<String> commands = new ArrayList<>();
        InputMemory memory = new InputMemory(new InputMemory.Total());
        CommandBuilder builder = new CommandBuilder(
                command -> {
                    memory.release(command.cost);
                    commands.add(describe(command, input));
                },
                memory,
                new OneTargetAccess());
        RespParser parser = new RespParser(builder);
        for (int at = 0; at < input.length; at += readBytes) {
            byte[] read = Arrays.copyOfRange(input, at, Math.min(input.length, at + readBytes));
            parser.parse(read, read.length);
        }
        builder.end();
        FuzzTarget.require(memory.bytes() == 0, "all memory is given back");
        return commands;
    }

    private static String describe(Command command, byte[] input) {
        if (command.error != null) {
            return "-" + command.error.text();
        }
        StringBuilder text = new StringBuilder("*");
        for (int index = 0; index < command.size(); index++) {
            String argument = new String(command.bytes(), command.start(index), command.length(index), ISO_8859_1);
            String bulk = argument.length() + "\r\n" + argument + "\r\n";
            FuzzTarget.require(
                    command.size() == 1 || new String(input, ISO_8859_1).contains(bulk), "each argument was sent");
            text.append(bulk);
        }
        return text.toString();
    }
}
