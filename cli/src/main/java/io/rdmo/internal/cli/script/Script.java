package io.rdmo.internal.cli.script;

import io.rdmo.Target;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;

/** The requests of one input, for one target. */
final class Script {
    /** Takes each request, with its line. */
    interface Sink {
        /** Called once, before any request, when the lines that a resume skips are known to be the enqueued ones. */
        default void begin(SkippedLines skipped) {}

        void accept(ParsedRequest step, ScriptCheckpoint mark) throws IOException;
    }

    private final InputStream in;
    private final ScriptCheckpoint skipped;
    private final RequestParser parser;
    private final boolean allowsResults;
    private long lastLine = Long.MAX_VALUE;

    /**
     * Creates a script that is read only once, so a bad line is found when its turn comes.
     *
     * @param allowsResults false if results would be neither printed nor kept
     */
    Script(InputStream in, Target target, long checkpoint, boolean allowsResults) {
        this.in = in;
        this.allowsResults = allowsResults;
        skipped = new ScriptCheckpoint(checkpoint);
        parser = new RequestParser(new NameCache(target));
    }

    /** Checks the whole input, which is that regular file. Lines appended afterwards are not part of the script. */
    void checkWhole(FileInputStream file) throws IOException, ScriptException {
        lastLine = read((_, _) -> {}, _ -> {});
        file.getChannel().position(0);
    }

    /** Whether a read would find bytes without waiting. */
    boolean hasInput() throws IOException {
        return in.available() > 0;
    }

    ScriptCheckpoint skipped() {
        return skipped;
    }

    /** Hands over each request after the skipped lines, and returns the number of lines. */
    long read(Sink sink, ScriptText.QuietListener onQuiet) throws IOException, ScriptException {
        if (skipped.line() == 0 && skipped.checkpoint() != 0) {
            throw new ScriptException("the endpoint's checkpoint is not from a script: send this one without --resume");
        }
        ScriptText text = new ScriptText(in, onQuiet);
        try {
            sink.begin(skip(text));
            while (text.line() < lastLine && text.nextLine()) {
                ParsedRequest step = parser.parse(text);
                if (step != null && step.wantsResult() && !allowsResults) {
                    throw new ScriptException(
                            text.line(),
                            RequestParser.RESULT.name,
                            "--no-wait leaves results for a later --resume: add --endpoint, or drop --no-wait");
                } else if (step != null) {
                    sink.accept(step, text.endLine());
                }
            }
        } catch (ScriptText.BadText e) {
            throw new ScriptException(text.line(), "", String.valueOf(e.getMessage()));
        }
        return text.line();
    }

    private SkippedLines skip(ScriptText text) throws IOException, ScriptException {
        SkippedLines lines = new SkippedLines();
        while (text.line() < skipped.line() && text.nextLine()) {
            lines.scan(text);
        }
        if (text.line() < skipped.line()) {
            throw new ScriptException(String.format(
                    Locale.ROOT,
                    "the script ends at line %d, and the endpoint has enqueued up to line %d:"
                            + " resume with the same script, or send this one without --resume",
                    text.line(),
                    skipped.line()));
        } else if (!text.endLine().equals(skipped)) {
            throw new ScriptException("its first " + skipped.line() + " lines are not those that the endpoint has"
                    + " enqueued: resume with the same script, or send this one without --resume");
        }
        return lines;
    }
}
