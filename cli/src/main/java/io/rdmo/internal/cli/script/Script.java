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
        void accept(ParsedRequest step, ScriptCheckpoint mark);
    }

    private final InputStream in;
    private final ScriptCheckpoint skipped;
    private final RequestParser parser;
    private long lastLine = Long.MAX_VALUE;

    private Script(InputStream in, Target target, long checkpoint) {
        this.in = in;
        skipped = new ScriptCheckpoint(checkpoint);
        parser = new RequestParser(new NameCache(target));
    }

    /** A script that can be read only once, so a bad line is found when its turn comes. */
    static Script ofStream(InputStream in, Target target, long checkpoint) {
        return new Script(in, target, checkpoint);
    }

    /** Checks a whole regular file. Lines appended to the file afterwards are not part of the script. */
    static Script ofFile(FileInputStream file, Target target, long checkpoint) throws IOException, ScriptException {
        Script script = new Script(file, target, checkpoint);
        script.lastLine = script.read((_, _) -> {}, () -> {});
        file.getChannel().position(0);
        return script;
    }

    ScriptCheckpoint skipped() {
        return skipped;
    }

    /** Hands over each request after the skipped lines, and returns the number of lines. */
    long read(Sink sink, Runnable onQuiet) throws IOException, ScriptException {
        if (skipped.line() == 0 && skipped.checkpoint() != 0) {
            throw new ScriptException("the endpoint's checkpoint is not from a script: send this one without --resume");
        }
        ScriptText text = new ScriptText(in, onQuiet);
        try {
            while (text.line() < lastLine && text.nextLine()) {
                ParsedRequest step = text.line() > skipped.line() ? parser.parse(text) : null;
                if (step != null) {
                    sink.accept(step, text.endLine());
                } else if (text.line() == skipped.line() && !text.endLine().equals(skipped)) {
                    throw new ScriptException(
                            "its first " + skipped.line() + " lines are not those that the endpoint has"
                                    + " enqueued: resume with the same script, or send this one without --resume");
                }
            }
        } catch (ScriptText.BadText e) {
            throw new ScriptException(text.line(), "", String.valueOf(e.getMessage()));
        }
        if (text.line() < skipped.line()) {
            throw new ScriptException(String.format(
                    Locale.ROOT,
                    "the script ends at line %d, and the endpoint has enqueued up to line %d:"
                            + " resume with the same script, or send this one without --resume",
                    text.line(),
                    skipped.line()));
        }
        return text.line();
    }
}
