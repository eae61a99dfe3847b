package io.rdmo.internal.cli.script;

import io.rdmo.Target;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;

/** The requests of one input, for one target. */
public final class Script {
    /** Takes each request, with its line. */
    interface Sink {
        void accept(Step step, long line);
    }

    private final InputStream in;
    private final long skippedLines;
    private final RequestParser parser;
    private long lastLine = Long.MAX_VALUE;

    private Script(InputStream in, Target target, long skippedLines) {
        this.in = in;
        this.skippedLines = skippedLines;
        parser = new RequestParser(new Operands(target));
    }

    /** A script that can be read only once, so a bad line is found when its turn comes. */
    public static Script ofStream(InputStream in, Target target, long skippedLines) {
        return new Script(in, target, skippedLines);
    }

    /** Checks a regular file whole. Lines that are added to it afterwards are no part of the script. */
    public static Script ofFile(FileInputStream file, Target target, long skippedLines)
            throws IOException, ScriptException {
        Script script = new Script(file, target, skippedLines);
        script.lastLine = script.read((_, _) -> {}, () -> {});
        file.getChannel().position(0);
        return script;
    }

    long skippedLines() {
        return skippedLines;
    }

    /** Hands over each request after the skipped lines, and returns the number of lines. */
    long read(Sink sink, Runnable onQuiet) throws IOException, ScriptException {
        ScriptText text = new ScriptText(in, onQuiet);
        try {
            while (text.line() < lastLine && text.nextLine()) {
                Step step = text.line() > skippedLines ? parser.parse(text) : null;
                if (step != null) {
                    sink.accept(step, text.line());
                }
            }
        } catch (ScriptText.BadText e) {
            throw new ScriptException(text.line(), "", String.valueOf(e.getMessage()));
        }
        if (text.line() < skippedLines) {
            throw new ScriptException(String.format(
                    Locale.ROOT,
                    "the script ends at line %d, and the endpoint has enqueued up to line %d:"
                            + " resume with the same script, or send this one without --resume",
                    text.line(),
                    skippedLines));
        }
        return text.line();
    }
}
