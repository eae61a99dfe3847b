package io.rdmo.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** An SVG with a bar for each comparison: to the right where rdmo is faster, on a scale of powers of two. */
final class Chart {
    private static final int DOUBLINGS = 3;
    private static final int DOUBLING_WIDTH = 80;
    private static final int PARITY = 620;
    private static final int WIDTH = PARITY + DOUBLINGS * DOUBLING_WIDTH + 50;
    private static final int TOP = 56;
    private static final int ROW = 20;

    private final List<String> bars = new ArrayList<>();

    /** A comparison of rdmo with itself is neither a win nor a loss, and gets no bar. */
    void add(Measurement rdmo, Measurement peer) {
        if (peer.system().isRdmo()) {
            return;
        }
        double ratio = rdmo.median() / peer.median();
        double speed = rdmo.measured().isRate() ? ratio : 1 / ratio;
        boolean wins = speed >= 1;
        int end = PARITY + (int) Math.round(DOUBLING_WIDTH * Math.clamp(log2(speed), -DOUBLINGS, DOUBLINGS));
        int middle = TOP + bars.size() * ROW + ROW / 2;
        bars.add(text(12, middle, "start", rdmo.measured().label)
                + text(190, middle, "start", peer.system().label)
                + line(PARITY, middle, end, middle, wins ? "#1f6fb4" : "#d9730d", 14)
                + text(wins ? end + 5 : end - 5, middle, wins ? "start" : "end", format("%.2f", speed)));
    }

    String svg() {
        int bottom = TOP + bars.size() * ROW;
        List<String> parts = new ArrayList<>();
        parts.add("<rect width=\"100%\" height=\"100%\" fill=\"white\"/>");
        parts.add(text(PARITY, 16, "middle", "rdmo's median speed, as a multiple of the peer's"));
        parts.add(text(12, TOP - 14, "start", "CASE") + text(190, TOP - 14, "start", "PEER"));
        for (int power = -DOUBLINGS; power <= DOUBLINGS; power++) {
            int x = PARITY + power * DOUBLING_WIDTH;
            parts.add(line(x, TOP - 4, x, bottom, power == 0 ? "#444" : "#e4e4e4", 1)
                    + text(x, TOP - 14, "middle", (power < 0 ? "1/" : "") + (1 << Math.abs(power))));
        }
        parts.addAll(bars);
        return format("""
                <svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">
                %s
                </svg>
                """, WIDTH, bottom + ROW / 2, String.join("\n", parts));
    }

    private static String text(int x, int middle, String anchor, String words) {
        return format("<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">%s</text>", x, middle + 4, anchor, words);
    }

    private static String line(int x1, int y1, int x2, int y2, String colour, int width) {
        return format(
                "<line x1=\"%d\" y1=\"%d\" x2=\"%d\" y2=\"%d\" stroke=\"%s\" stroke-width=\"%d\"/>",
                x1, y1, x2, y2, colour, width);
    }

    private static double log2(double value) {
        return Math.log(value) / Math.log(2);
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }
}
