package io.rdmo.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Writer;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;

/** Another JVM that holds a {@link Trial}. It answers each round's number with figures, and ends with its input. */
final class Child implements Trial {
    private final String name;
    private final Process process;
    private final Writer input;
    private final BufferedReader output;

    /** Starts it with this JVM's flags and those, and returns once it has set up. */
    Child(Class<?> main, List<String> flags, Object... arguments) throws IOException {
        name = main.getSimpleName() + " " + List.of(arguments);
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(flags);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        for (Object argument : arguments) {
            command.add(argument.toString());
        }
        process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        input = process.outputWriter(UTF_8);
        output = process.inputReader(UTF_8);
        answer();
    }

    /** The child's side. */
    static void serve(Trial trial) throws IOException, InterruptedException {
        try (trial;
                Profile profile = new Profile(trial)) {
            BufferedReader rounds = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            System.out.println();
            for (String round = rounds.readLine(); round != null; round = rounds.readLine()) {
                int number = Integer.parseInt(round);
                profile.beforeRound(number);
                StringJoiner figures = new StringJoiner(" ");
                trial.round(number).forEach((figure, value) -> figures.add(figure + "=" + value));
                System.out.println(figures);
            }
        }
    }

    @Override
    public Map<String, Double> round(int number) throws IOException {
        begin(number);
        return answer();
    }

    void begin(int number) throws IOException {
        input.write(number + "\n");
        input.flush();
    }

    Map<String, Double> answer() throws IOException {
        String line = output.readLine();
        if (line == null) {
            throw new IOException(name + " has died");
        }
        Map<String, Double> figures = new LinkedHashMap<>();
        for (String figure : line.isEmpty() ? new String[0] : line.split(" ", -1)) {
            int equals = figure.indexOf('=');
            figures.put(figure.substring(0, equals), Double.valueOf(figure.substring(equals + 1)));
        }
        return figures;
    }

    Process process() {
        return process;
    }

    @Override
    public void close() throws IOException {
        try {
            input.close();
            process.waitFor(30, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            process.destroyForcibly();
        }
    }
}
