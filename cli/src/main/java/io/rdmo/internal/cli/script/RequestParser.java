package io.rdmo.internal.cli.script;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.rdmo.internal.store.Names;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns a line into a request: reads the fields that every op has, and leaves the rest to the {@link OpForm}. */
final class RequestParser {
    private static final Field<Grammar> OP = new Field<>("op", in -> grammar(in.json));
    private static final Field<Boolean> FENCE = new Field<>("fence", in -> in.json.flag());

    static final Field<Boolean> RESULT = new Field<>("result", in -> in.json.flag());

    /** Marks a line of a recording that is no request, such as a pause. */
    private static final Field<Boolean> EVENT = Field.ignored("event");

    /** The fields that {@code inspect --json} adds. They are ignored, so that a recording can be sent again. */
    private static final List<Field<?>> FINDINGS = Stream.of(
                    "endpoint", "sequence", "status", "time", "enqueued", "host", "pid", "landed", "returned", "found")
            .<Field<?>>map(Field::ignored)
            .toList();

    private static final List<Field<?>> OF_ANY_OP = List.of(FENCE, Field.IF, RESULT);

    private static final List<Field<?>> OF_AN_EVENT = join(List.of(
            List.of(EVENT, Field.ignored("first"), Field.ignored("last"), Field.ignored("detail")),
            OF_ANY_OP,
            FINDINGS));

    private static final List<Field<?>> OF_ANY_LINE = join(
            List.of(List.of(OP), join(OpForm.ALL.stream().map(OpForm::fields).toList()), OF_AN_EVENT));

    private static final Map<String, Grammar> GRAMMARS =
            OpForm.ALL.stream().collect(Collectors.toMap(OpForm::name, Grammar::new));

    /** What is derived from an op's form once, instead of for each line. */
    private record Grammar(OpForm form, List<Field<?>> fields, String noun) {
        Grammar(OpForm form) {
            this(
                    form,
                    join(List.of(List.of(OP), form.fields(), OF_ANY_OP, FINDINGS)),
                    (form.name().matches("[aeiou].*") ? "an " : "a ") + form.name());
        }
    }

    private final NameCache operands;

    RequestParser(NameCache operands) {
        this.operands = operands;
    }

    private static List<Field<?>> join(List<List<Field<?>>> lists) {
        return lists.stream().flatMap(List::stream).distinct().toList();
    }

    /** Reads the current line to its end, and returns its request, or null if the line is blank or an event. */
    @Nullable
    ParsedRequest parse(ScriptText text) throws IOException, ScriptException {
        try (JsonLine json = new JsonLine(text)) {
            try {
                if (!json.start()) {
                    return null;
                }
                ParsedRequest step = request(Values.read(json, operands, OF_ANY_LINE));
                json.end();
                return step;
            } catch (JsonProcessingException e) {
                throw json.fault(e);
            } catch (ScriptText.BadText | IllegalArgumentException e) {
                throw json.fault(String.valueOf(e.getMessage()));
            }
        }
    }

    private static @Nullable ParsedRequest request(Values line) throws ScriptException {
        if (line.find(EVENT) != null && line.find(OP) == null) {
            line.requireOnly(OF_AN_EVENT, "an event");
            return null;
        }
        Grammar op = line.require(OP);
        line.requireOnly(op.fields(), op.noun());
        return new ParsedRequest(
                op.form().builder().build(line),
                line.orElse(FENCE, false),
                line.find(Field.IF),
                line.orElse(RESULT, false));
    }

    private static Grammar grammar(JsonLine json) throws IOException, ScriptException {
        String written = json.string();
        Grammar op = GRAMMARS.get(written.toLowerCase(Locale.ROOT));
        if (op == null) {
            throw json.fault("unknown op " + Names.quote(written) + ": use "
                    + OpForm.ALL.stream().map(OpForm::name).collect(Collectors.joining(", ")));
        }
        return op;
    }
}
