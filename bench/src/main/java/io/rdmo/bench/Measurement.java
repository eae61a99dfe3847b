package io.rdmo.bench;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeSet;

/** The measured rounds of one system in one case. */
record Measurement(Case measured, Contender system, List<Map<String, Double>> rounds) {
    /** A stream's rate in its first round of warm-up, on fresh files and with cold code. */
    static final String FIRST_ROUND = "first_round";

    private static final int TAIL_GOAL = 10;

    double median() {
        return median(Trial.MAIN);
    }

    private double median(String figure) {
        double[] values = sorted(figure);
        return (values[values.length / 2] + values[(values.length - 1) / 2]) / 2;
    }

    private double[] sorted(String figure) {
        return rounds.stream()
                .mapToDouble(round -> round.getOrDefault(figure, Double.NaN))
                .sorted()
                .toArray();
    }

    private List<String> otherFigures() {
        return new TreeSet<>(rounds.getFirst().keySet())
                .stream().filter(figure -> !figure.equals(Trial.MAIN)).toList();
    }

    String json() {
        double[] values = sorted(Trial.MAIN);
        StringJoiner line = new StringJoiner(",", "{", "}")
                .add("\"case\":\"" + measured.label + "\"")
                .add("\"system\":\"" + system.label + "\"")
                .add(member(Trial.MAIN, median()))
                .add("\"unit\":\"" + measured.unit + "\"")
                .add(member("min", values[0]))
                .add(member("max", values[values.length - 1]));
        otherFigures().forEach(figure -> line.add(member(figure, median(figure))));
        return line.toString();
    }

    private static String member(String name, double value) {
        return String.format(Locale.ROOT, "\"%s\":%.3f", name, value);
    }

    String text() {
        double[] values = sorted(Trial.MAIN);
        StringBuilder text = new StringBuilder(String.format(
                Locale.ROOT,
                "%-27s %-21s %12s %s (%s to %s)",
                measured.label,
                system.label,
                number(median()),
                measured.unit,
                number(values[0]),
                number(values[values.length - 1])));
        for (String figure : otherFigures()) {
            text.append(String.format(Locale.ROOT, "%n%49s %12s %s", "", number(median(figure)), figure));
        }
        return text.toString();
    }

    private static String number(double value) {
        return String.format(Locale.ROOT, value < 1 ? "%.3f" : value < 100 ? "%.2f" : "%,.0f", value);
    }

    /** How the tail of a steady pace stands to its middle. */
    String tailVerdict() {
        double ratio = median("p99.9") / median();
        return String.format(
                Locale.ROOT,
                "%-27s p99.9 is %.1f times p50; the goal of at most %d is %s",
                measured.label,
                ratio,
                TAIL_GOAL,
                ratio <= TAIL_GOAL ? "met" : "MISSED");
    }

    /** How this result of rdmo's stands to a peer's. */
    String verdict(Case.Goal goal, Measurement peer) {
        double ratio = median() / peer.median();
        StringBuilder text = new StringBuilder(
                String.format(Locale.ROOT, "%-27s rdmo is %.2f times %s", measured.label, ratio, peer.system.label));
        double inFirstRound = median(FIRST_ROUND) / peer.median(FIRST_ROUND);
        if (!Double.isNaN(inFirstRound)) {
            text.append(String.format(Locale.ROOT, " (%.2f in the first round)", inFirstRound));
        }
        if (goal.ratio() != 0) {
            boolean isPython = measured == Case.RESP_PYTHON;
            boolean isMet = reaches(ratio, goal.ratio()) || (isPython && median() >= 500_000);
            text.append("; the goal of ")
                    .append(measured.isRate() ? "at least " : "at most ")
                    .append(goal.ratio())
                    .append(isPython ? ", or 500,000 a second," : "")
                    .append(isMet ? " is met" : " is MISSED");
        }
        if (goal.aim() != goal.ratio()) {
            text.append("; the aim of ").append(goal.aim()).append(reaches(ratio, goal.aim()) ? " is met" : " is not");
        }
        return text.toString();
    }

    private boolean reaches(double ratio, double bound) {
        return measured.isRate() ? ratio >= bound : ratio <= bound;
    }
}
