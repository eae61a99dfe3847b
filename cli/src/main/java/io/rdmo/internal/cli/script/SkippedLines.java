package io.rdmo.internal.cli.script;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.rdmo.Result;
import io.rdmo.internal.request.ResultTable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * Finds the lines of the results that an earlier send left, among the lines that a resume skips. A send collects its
 * results in order, and enqueues no flush of its own after a line whose result is outstanding. So the results that are
 * left are those of the last lines that asked, and the endpoint's last request is that of the last line.
 */
final class SkippedLines {
    /** @param request which of the script's requests the line has, from 1 */
    private record Asking(long request, long line, boolean hasValue) {}

    /** The latest lines that ask for results, as many as can be outstanding. */
    private final Deque<Asking> asking = new ArrayDeque<>();

    private long requests;

    /** Notes the current line. Its regions are not looked up, since they may have been dropped after it was sent. */
    void scan(ScriptText text) throws IOException {
        try (JsonLine json = new JsonLine(text)) {
            if (json.start()) {
                scanFields(json, text.line());
            }
        } catch (JsonProcessingException | ScriptException neverEnqueued) {
            // The checkpoint's hash shows that this is another script.
        }
    }

    private void scanFields(JsonLine json, long line) throws IOException, ScriptException {
        String op = null;
        boolean wantsResult = false;
        boolean isGuarded = false;
        json.object();
        for (String name = json.nextField(); name != null; name = json.nextField()) {
            json.toValue();
            isGuarded |= name.equals(Field.GUARD.name);
            if (name.equals("op")) {
                op = json.string();
            } else if (name.equals(RequestParser.RESULT.name)) {
                wantsResult = json.flag();
            } else {
                json.skip();
            }
        }
        if (op == null) {
            return;
        }
        requests++;
        if (wantsResult) {
            if (asking.size() == ResultTable.SLOTS) {
                asking.removeFirst();
            }
            boolean hasValue = op.equalsIgnoreCase("scatter") ? isGuarded : !op.equalsIgnoreCase("flush");
            asking.add(new Asking(requests, line, hasValue));
        }
    }

    boolean asksForResults() {
        return !asking.isEmpty();
    }

    /**
     * Gives each uncollected result its line, oldest first. A result that does not fit the script gets no line.
     *
     * @param lastSequence the endpoint's last request
     */
    List<LineResult> match(List<Result> uncollected, long lastSequence) {
        List<LineResult> matched = new ArrayList<>();
        Deque<Asking> left = new ArrayDeque<>(asking);
        for (Result result : uncollected.reversed()) {
            Asking last = left.peekLast();
            if (last != null && lastSequence - result.sequence() == requests - last.request) {
                matched.add(new LineResult(left.removeLast().line, last.hasValue, result));
            } else {
                matched.add(LineResult.ofEarlierWriter(result));
            }
        }
        return matched.reversed();
    }
}
