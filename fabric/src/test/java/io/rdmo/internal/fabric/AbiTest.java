package io.rdmo.internal.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AbiTest {
    /** Those that libfabric fills or reads whole, in memory of ours. */
    private static final List<String> ALLOCATED =
            List.of("fi_av_attr", "fi_cq_attr", "fi_cq_err_entry", "fi_msg", "fi_msg_rma", "iovec", "sigaction");

    @TempDir
    Path directory;

    @Test
    void everyConstantAndOffsetIsWhatTheCompilerSays() throws Exception {
        Needs.require(compiles("#include <rdma/fabric.h>\nint main(void) { return 0; }\n"), "gcc and libfabric-dev");
        Map<String, Long> expected = new HashMap<>();
        for (Field field : constants(Abi.class)) {
            if (field.getName().startsWith("FI_")) {
                expected.put(field.getName(), field.getLong(null));
            }
        }
        for (Class<?> type : Abi.class.getDeclaredClasses()) {
            String struct = "struct "
                    + type.getSimpleName().replaceAll("(?<=.)([A-Z])", "_$1").toLowerCase(Locale.ROOT);
            for (Field field : constants(type)) {
                String name = field.getName().toLowerCase(Locale.ROOT);
                String expression =
                        name.equals("bytes") ? "sizeof(" + struct + ")" : "offsetof(" + struct + ", " + name + ")";
                expected.put(expression, field.getLong(null));
            }
        }
        ALLOCATED.forEach(struct -> expected.put("sizeof(struct " + struct + ") <= " + Abi.STRUCT_BYTES, 1L));
        expected.put("offsetof(struct sigaction, sa_handler)", 0L);

        assertThat(probe(expected)).hasSizeGreaterThan(100).containsExactlyInAnyOrderEntriesOf(expected);
    }

    private static List<Field> constants(Class<?> type) {
        return Arrays.stream(type.getDeclaredFields())
                .filter(field -> Modifier.isStatic(field.getModifiers()) && !field.isSynthetic())
                .toList();
    }

    private Map<String, Long> probe(Map<String, Long> expressions) throws Exception {
        StringBuilder source = new StringBuilder("#include <signal.h>\n#include <stddef.h>\n#include <stdio.h>\n");
        for (String header : List.of("fabric", "fi_cm", "fi_domain", "fi_endpoint", "fi_errno", "fi_rma")) {
            source.append("#include <rdma/").append(header).append(".h>\n");
        }
        source.append("#define SHOW(...) printf(\"%lld %s\\n\", (long long) (__VA_ARGS__), #__VA_ARGS__)\n");
        source.append("int main(void) {\n");
        expressions
                .keySet()
                .forEach(expression -> source.append("SHOW(").append(expression).append(");\n"));
        boolean compiled = compiles(source.append("return 0; }\n").toString());
        assertThat(compiled).as(Files.readString(directory.resolve("log"))).isTrue();

        Map<String, Long> values = new HashMap<>();
        Process probe = new ProcessBuilder(directory.resolve("probe").toString()).start();
        try (BufferedReader out = probe.inputReader()) {
            out.lines().map(line -> line.split(" ", 2)).forEach(line -> values.put(line[1], Long.valueOf(line[0])));
        }
        assertThat(probe.waitFor()).isZero();
        return values;
    }

    private boolean compiles(String source) throws IOException, InterruptedException {
        Files.writeString(directory.resolve("probe.c"), source);
        return new ProcessBuilder("sh", "-c", "gcc -o probe probe.c >log 2>&1")
                        .directory(directory.toFile())
                        .start()
                        .waitFor()
                == 0;
    }
}
