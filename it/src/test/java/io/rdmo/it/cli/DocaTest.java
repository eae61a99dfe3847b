package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** The scenarios that DOCA RDMO ran, each sent by a process of its own to a target of one worker process. */
@Tag("slow")
class DocaTest extends ShellTest {
    private static final JsonFactory JSON = new JsonFactory();

    @TestFactory
    Stream<DynamicTest> memoryEndsAsDocaLeftIt() throws IOException {
        List<Map<String, String>> scenarios = new ArrayList<>();
        for (String line : Files.readAllLines(Shell.CHECKOUT.resolve("ops/src/test/resources/doca.jsonl"))) {
            scenarios.add(members(line));
        }
        assertThat(scenarios).hasSize(12);
        shell.startWorker();
        return scenarios.stream().map(scenario -> DynamicTest.dynamicTest(scenario.get("name"), () -> run(scenario)));
    }

    private void run(Map<String, String> scenario) throws IOException, InterruptedException {
        String name = scenario.get("name");
        try (Rdmo rdmo = Rdmo.open(scratch.resolve("state"))) {
            Target target = rdmo.target(name);
            for (String json : members(scenario.get("regions")).values()) {
                Map<String, String> region = members(json);
                target.create(region.get("name"), Long.parseLong(region.get("size")));
            }
        }
        List<String> script = new ArrayList<>();
        for (String json : members(scenario.get("init")).values()) {
            Map<String, String> word = members(json);
            String hex = HexFormat.of().toHexDigits(Long.reverseBytes(Long.parseLong(word.get("u64"))));
            script.add("{\"op\":\"scatter\",\"entries\":[{\"region\":\"%s\",\"offset\":%s,\"hex\":\"%s\"}]}"
                    .formatted(word.get("region"), word.get("offset"), hex));
        }
        script.addAll(members(scenario.get("ops")).values());
        Files.write(scratch.resolve(name), script);

        shell.quietly("rdmo send " + name + " --target " + name);

        Map<String, String> expected = members(scenario.get("expect"));
        assertThat(expected).isNotEmpty();
        try (Rdmo rdmo = Rdmo.open(scratch.resolve("state"))) {
            for (Map.Entry<String, String> region : expected.entrySet()) {
                byte[] bytes = Files.readAllBytes(
                        rdmo.target(name).region(region.getKey()).path().orElseThrow());
                assertThat(HexFormat.of().formatHex(bytes))
                        .as("region %s", region.getKey())
                        .isEqualTo(region.getValue());
            }
        }
    }

    /** An object's values by name, or an array's by index. One that is an object or array stays as it was written. */
    private static Map<String, String> members(String json) throws IOException {
        Map<String, String> members = new LinkedHashMap<>();
        try (JsonParser parser = JSON.createParser(json)) {
            boolean isObject = parser.nextToken() == JsonToken.START_OBJECT;
            while (!parser.nextValue().isStructEnd()) {
                String key = isObject ? parser.currentName() : Integer.toString(members.size());
                if (parser.currentToken().isStructStart()) {
                    int start = (int) parser.currentTokenLocation().getCharOffset();
                    parser.skipChildren();
                    members.put(key, json.substring(start, (int)
                            parser.currentLocation().getCharOffset()));
                } else {
                    members.put(key, parser.getText());
                }
            }
        }
        return members;
    }
}
