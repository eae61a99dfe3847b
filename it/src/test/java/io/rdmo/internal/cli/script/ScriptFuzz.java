package io.rdmo.internal.cli.script;

import static io.rdmo.it.fuzz.FuzzTarget.require;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import io.rdmo.it.fuzz.FuzzTarget;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** An input is a script. The API must take each request that the parser lets through. */
public final class ScriptFuzz implements FuzzTarget {
    private static final Pattern PLACE = Pattern.compile("line ([1-9][0-9]*)[:,] ");
    private static final String SCRIPT = """
            {"op":"append","pointer":{"region":"tails","offset":0},"region":"log","text":"h\\u00e9\\ud83d\\ude00\\n"}
            {"op":"append","pointer":{"region":"tails","offset":8},"region":"log","base":64,"capacity":64,"hex":"01"}
            {"op":"scatter","entries":[{"region":"log","offset":128,"base64":"AP8="}],"fence":true}
            {"op":"scatter","entries":[{"region":"log","offset":8,"text":"row"}],"guard":{"region":"log","offset":0}}
            {"guard":{"region":"tails","offset":16},"entries":[{"region":"tails","offset":24,"hex":""}],"op":"scatter"}
            {"op":"push","region":"ring","text":"door opened"}
            {"op":"add","region":"tails","offset":56,"value":-9223372036854775808}
            {"op":"add","region":"tails","offset":48,"value":1,"result":true}
            {"op":"push","region":"ring","text":"x","if":{"region":"tails","offset":8,"equals":-1},"result":false}
            {"if":{"equals":0,"offset":0,"region":"log"},"result":true,"fence":true,"op":"scatter","entries":[]}
            {"op":"flush","endpoint":"a","sequence":1.5e3,"status":[{"a":null}]}
            """;

    private final Target target;
    private final Endpoint endpoint;

    public ScriptFuzz(Path scratch) {
        target = Rdmo.open(scratch).target("target");
        target.create("tails", 64);
        target.create("log", 256);
        target.createRing("ring", 512);
        endpoint = target.endpoint("never-committed");
    }

    @Override
    public List<byte[]> seeds() {
        return Stream.concat(
                        SCRIPT.lines().map(line -> line.getBytes(UTF_8)),
                        Stream.of(SCRIPT.replace("\n", "\r\n").getBytes(UTF_8), SCRIPT.getBytes(UTF_16)))
                .toList();
    }

    @Override
    public String run(byte[] input) throws IOException {
        AtomicLong lastGood = new AtomicLong();
        try (Batch batch = endpoint.batch()) {
            Script.Sink sink = (step, mark) -> {
                require(lastGood.getAndSet(mark.line()) < mark.line(), "lines ascend");
                if (!step.isFlush()) {
                    var _ = step.addTo(batch);
                }
            };
            new Script(new ByteArrayInputStream(input), target, 0, true).read(sink, _ -> {});
            return "parsed";
        } catch (ScriptException e) {
            Matcher place = PLACE.matcher(e.getMessage());
            require(place.lookingAt(), "an error starts with its line, unlike " + e);
            long line = Long.parseLong(place.group(1));
            require(line > lastGood.get() && line <= mostLines(input), "the line is one not yet taken, unlike " + e);
            return "refused";
        }
    }

    private static int mostLines(byte[] input) {
        int lines = 1;
        for (byte b : input) {
            lines += b == '\n' || b == '\r' ? 1 : 0;
        }
        return lines;
    }
}
