package io.rdmo.bench;

import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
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
    private static final int ROUNDS = 9;
    private static final int STREAM_SECONDS = 10;

    @Parameters(
            paramLabel = "CASE",
            description = "Any of ${COMPLETION-CANDIDATES}. If none, the main ones, up to append-64-spread.",
            showDefaultValue = CommandLine.Help.Visibility.NEVER)
    List<Case> cases = new ArrayList<>();

    @Option(names = "--all", description = "Run every case.")
    boolean all;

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

    @Option(
            names = "--profile",
            paramLabel = "DIR",
            description = "Write there a flight recording of each Java process's timed rounds.",
            showDefaultValue = CommandLine.Help.Visibility.NEVER)
    @Nullable
    Path profiles;

    @Option(names = "--tmpfs", description = "Where append-64-tmpfs puts its files.")
    Path tmpfs = Path.of("/dev/shm");

    @Option(names = "--dir", description = "Where the other cases put their files, which need up to 20 times --mib.")
    Path parent = Path.of(System.getProperty("java.io.tmpdir"));

    @Option(
            names = "--mib",
            description =
                    "The memory that is written to: 1 to 511 MiB. A stream's round, and the history, are four times that.")
    int mebibytes = 256;

    @Option(
            names = "--rounds",
            description =
                    "How many rounds to take the median of: 1 to 1000. If not given, 9, and for a stream as many as"
                            + " make 10 s of rdmo's time.",
            showDefaultValue = CommandLine.Help.Visibility.NEVER)
    @Nullable
    Integer rounds;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    private final Chart chart = new Chart();
    private final List<String> verdicts = new ArrayList<>();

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
        if (mebibytes < 1 || mebibytes > 511 || (rounds != null && (rounds < 1 || rounds > 1000))) {
            System.err.println("it/bench: --mib takes 1 to 511, and --rounds 1 to 1000");
            return 2;
        }
        // A file that cannot be written fails now, and not after the first case.
        draw();
        if (profiles != null) {
            Files.createDirectories(profiles);
        }
        List<Case> chosen = all ? List.of(Case.values()) : cases.isEmpty() ? Case.mainCases() : cases;
        if (chosen.contains(Case.APPEND_64_TMPFS)
                && !Files.getFileStore(tmpfs).type().equals("tmpfs")) {
            System.err.println("it/bench: " + tmpfs + " is not on a tmpfs: name a directory that is with --tmpfs");
            return 2;
        }
        for (Case measured : chosen) {
            report(measured, measure(measured));
            draw();
        }
        if (chosen.size() > 1) {
            prose().println();
            verdicts.forEach(prose()::println);
        }
        return 0;
    }

    private void draw() throws IOException {
        if (chartFile != null) {
            Files.writeString(chartFile, chart.svg());
        }
    }

    private Map<Contender, Measurement> measure(Case measured) throws IOException, InterruptedException {
        Map<Contender, Trial> trials = new EnumMap<>(Contender.class);
        Map<Contender, Measurement> results = new EnumMap<>(Contender.class);
        Path directory = Files.createTempDirectory(measured == Case.APPEND_64_TMPFS ? tmpfs : parent, "rdmo-bench-");
        try {
            for (Contender system : systems(measured)) {
                Path own = Files.createDirectory(directory.resolve(system.label));
                List<String> flags = profiles == null
                        ? List.of()
                        : Profile.flags(profiles.resolve(measured.label + "-" + system.label), measured.warmUpRounds());
                trials.put(system, TrialProcess.start(system, measured, own, measured.memoryBytes(mebibytes), flags));
                results.put(system, new Measurement(measured, system, new ArrayList<>()));
            }
            Map<Contender, Double> firstRounds = new EnumMap<>(Contender.class);
            Measurement rdmo = Objects.requireNonNull(results.get(Contender.RDMO));
            for (int round = 0; needsAnotherRound(measured, rdmo); round++) {
                for (Measurement result : results.values()) {
                    if (measured.takesNewPages(round)) {
                        warmFreePages(directory, 3 * measured.memoryBytes(mebibytes));
                    }
                    Map<String, Double> figures = new HashMap<>(
                            Objects.requireNonNull(trials.get(result.system())).round(round));
                    double first = firstRounds.computeIfAbsent(result.system(), _ -> figures.get(Trial.MAIN));
                    if (measured.isStream()) {
                        figures.put(Measurement.FIRST_ROUND, first);
                    }
                    if (round >= measured.warmUpRounds()) {
                        result.rounds().add(figures);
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

    /** A fast stream's nine rounds would end before the compiler does, and would time that more than the stream. */
    private boolean needsAnotherRound(Case measured, Measurement rdmo) {
        int done = rdmo.rounds().size();
        if (rounds != null || done < ROUNDS || !measured.isStream()) {
            return done < Objects.requireNonNullElse(rounds, ROUNDS);
        }
        int records =
                Laps.over(measured.memoryBytes(mebibytes), measured.recordBytes).total();
        return rdmo.rounds().stream()
                        .mapToDouble(round -> records / Objects.requireNonNull(round.get(Trial.MAIN)))
                        .sum()
                < STREAM_SECONDS;
    }

    /**
     * A virtual machine may hand its free pages to its host, after which their first use costs several times the rest
     * of a round. Using and freeing enough of them beforehand keeps that luck out of every system's figures.
     */
    private static void warmFreePages(Path directory, long bytes) throws IOException {
        Path file = directory.resolve("warm");
        try (Arena arena = Arena.ofConfined()) {
            MappedFile.map(file, bytes, arena).load();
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

    private PrintStream prose() {
        return json ? System.err : System.out;
    }

    private void say(String verdict) {
        prose().println(verdict);
        verdicts.add(verdict);
    }

    private void report(Case measured, Map<Contender, Measurement> results) {
        results.values().forEach(result -> System.out.println(json ? result.json() : result.text()));
        Measurement rdmo = Objects.requireNonNull(results.get(Contender.RDMO));
        if (measured == Case.ROUNDTRIP_STEADY) {
            say(rdmo.tailVerdict());
        }
        for (Case.Goal goal : measured.goals) {
            Measurement peer = results.get(goal.peer());
            if (peer != null) {
                say(rdmo.verdict(goal, peer));
                chart.add(rdmo, peer);
            }
        }
    }
}
