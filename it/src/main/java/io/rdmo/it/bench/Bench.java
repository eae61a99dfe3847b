package io.rdmo.it.bench;

import io.rdmo.internal.os.HugePages;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command {@code it/bench}. */
@Command(
        name = "it/bench",
        description = "Measures rdmo beside its peers. Run nothing else meanwhile.",
        footer = "%nExample: it/bench --json append-64 roundtrip",
        showDefaultValues = true)
final class Bench implements Callable<Integer> {
    @Parameters(
            paramLabel = "CASE",
            description = "Any of ${COMPLETION-CANDIDATES}. All if none.",
            showDefaultValue = CommandLine.Help.Visibility.NEVER)
    List<Case> cases = new ArrayList<>();

    @Option(names = "--json", description = "Print JSON Lines.")
    boolean json;

    @Option(
            names = "--chart",
            paramLabel = "FILE",
            description = "Draw the ratios to the peers there, as SVG.",
            showDefaultValue = CommandLine.Help.Visibility.NEVER)
    @Nullable
    Path chartFile;

    @Option(names = "--alone", description = "Leave the peers out, as for a profile.")
    boolean alone;

    @Option(names = "--dir", description = "Where to put the files, which need up to ten times --mib.")
    Path parent = Path.of(System.getProperty("java.io.tmpdir"));

    @Option(names = "--mib", description = "The memory that a round writes: 1 to 1024 MiB.")
    int mebibytes = 256;

    @Option(names = "--rounds", description = "How many rounds to take the median of: 1 to 1000.")
    int rounds = 5;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    private final Chart chart = new Chart();

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Bench())
                .setExpandAtFiles(false)
                .setExecutionExceptionHandler((failure, _, _) -> {
                    System.err.println("it/bench: " + Failures.explain(failure));
                    return 1;
                })
                .execute(arguments));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (mebibytes < 1 || mebibytes > 1024 || rounds < 1 || rounds > 1000) {
            System.err.println("it/bench: --mib takes 1 to 1024, and --rounds 1 to 1000");
            return 2;
        }
        // A file that cannot be written fails now, and not after the first case.
        draw();
        for (Case measured : cases.isEmpty() ? List.of(Case.values()) : cases) {
            report(measured, measure(measured));
            draw();
        }
        return 0;
    }

    private void draw() throws IOException {
        if (chartFile != null) {
            Files.writeString(chartFile, chart.svg());
        }
    }

    private Map<Contender, Result> measure(Case measured) throws IOException, InterruptedException {
        Map<Contender, Trial> trials = new EnumMap<>(Contender.class);
        Map<Contender, Result> results = new EnumMap<>(Contender.class);
        Path directory = Files.createTempDirectory(parent, "rdmo-bench-");
        try {
            for (Contender system : systems(measured)) {
                Path own = Files.createDirectory(directory.resolve(system.label));
                trials.put(system, TrialProcess.start(system, measured, own, (long) mebibytes << 20));
                results.put(system, new Result(measured, system, new ArrayList<>()));
            }
            int warmUps = measured.warmUpRounds();
            for (int round = 0; round < warmUps + rounds; round++) {
                for (Map.Entry<Contender, Trial> trial : trials.entrySet()) {
                    if (round < warmUps && !trial.getKey().isJava()) {
                        continue;
                    }
                    warmFreePages(directory);
                    Map<String, Double> figures = trial.getValue().round(round);
                    if (round >= warmUps) {
                        Objects.requireNonNull(results.get(trial.getKey()))
                                .rounds()
                                .add(figures);
                    }
                }
            }
            return results;
        } finally {
            for (Trial trial : trials.values()) {
                trial.close();
            }
            Disk.deleteTree(directory);
        }
    }

    /**
     * A virtual machine may hand its free pages to its host, after which their first use costs several times the rest
     * of a round. Using and freeing enough of them beforehand keeps that luck out of every system's figures.
     */
    private void warmFreePages(Path directory) throws IOException {
        Path file = directory.resolve("warm");
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment pages = MappedFile.map(file, (3L * mebibytes) << 20, arena);
            HugePages.advise(pages.address(), pages.byteSize());
            pages.load();
        } finally {
            Files.deleteIfExists(file);
        }
    }

    private List<Contender> systems(Case measured) {
        List<Contender> systems = new ArrayList<>(List.of(Contender.RDMO));
        for (Case.Goal goal : alone ? List.<Case.Goal>of() : measured.goals) {
            goal.peer()
                    .missing()
                    .ifPresentOrElse(
                            why -> System.err.println(
                                    measured.label + " runs without " + goal.peer().label + ": " + why),
                            () -> systems.add(goal.peer()));
        }
        return systems;
    }

    private void report(Case measured, Map<Contender, Result> results) {
        results.values().forEach(result -> System.out.println(json ? result.json() : result.text()));
        Result rdmo = Objects.requireNonNull(results.get(Contender.RDMO));
        if (measured == Case.ROUNDTRIP_STEADY) {
            (json ? System.err : System.out).println(rdmo.tailVerdict());
        }
        for (Case.Goal goal : measured.goals) {
            Result peer = results.get(goal.peer());
            if (peer != null) {
                (json ? System.err : System.out).println(rdmo.verdict(goal, peer));
                chart.add(rdmo, peer);
            }
        }
    }
}
