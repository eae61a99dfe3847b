package io.rdmo.internal.cli.script;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonStreamContext;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import io.rdmo.internal.request.Limits;
import io.rdmo.internal.store.Names;
import java.io.IOException;
import java.nio.CharBuffer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The JSON of one line, as typed values. Every fault names the line, and the field being read. */
final class JsonLine implements AutoCloseable {
    static final int NESTING = 16;

    /** The largest payload in its longest encoding, which is hex. */
    private static final int STRING_CHARS = 2 * Limits.PAYLOAD_BYTES;

    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(STRING_CHARS)
                    .maxNameLength(256)
                    .maxNumberLength(64)
                    .build())
            .build();

    /** Matches the end of a Jackson message that is about Jackson's settings, not about the input. */
    private static final Pattern JACKSON_ADVICE = Pattern.compile(
            "(: enable `|: maybe a \\(non-standard| \\(for \\w+ starting at|, enable `| \\(consider).*");

    private final long line;
    private final JsonParser parser;

    /** Whether the parser is past a field's value, where Jackson's context still names that field. */
    private boolean betweenFields;

    JsonLine(ScriptText text) throws IOException {
        line = text.line();
        parser = JSON.createParser(text);
    }

    /** Moves to the line's value, and returns false if the line is blank. */
    boolean start() throws IOException {
        return parser.nextToken() != null;
    }

    void end() throws IOException, ScriptException {
        try {
            if (parser.nextToken() == null) {
                return;
            }
        } catch (JsonProcessingException notEvenJson) {
            throw trailingText();
        }
        throw trailingText();
    }

    private ScriptException trailingText() {
        return new ScriptException(line, "", "text follows the request: write one request a line, and nothing else");
    }

    void object() throws IOException, ScriptException {
        if (parser.currentToken() != JsonToken.START_OBJECT) {
            throw unexpected(path().isEmpty() ? "one JSON object a line" : "an object");
        }
    }

    /** Moves to the object's next field and returns its name, or null at the object's end. */
    @Nullable
    String nextField() throws IOException {
        betweenFields = true;
        boolean ended = parser.nextToken() == JsonToken.END_OBJECT;
        betweenFields = false;
        return ended ? null : parser.currentName();
    }

    /** Moves from a field's name to its value. */
    void toValue() throws IOException {
        parser.nextToken();
    }

    void array() throws IOException, ScriptException {
        expect(JsonToken.START_ARRAY, "an array");
    }

    /** Moves to the array's next element, and returns false at its end. */
    boolean nextElement() throws IOException {
        return parser.nextToken() != JsonToken.END_ARRAY;
    }

    String string() throws IOException, ScriptException {
        expect(JsonToken.VALUE_STRING, "a string");
        return parser.getText();
    }

    /** Returns the current string without copying it. The buffer is valid until the next call. */
    CharBuffer chars() throws IOException, ScriptException {
        expect(JsonToken.VALUE_STRING, "a string");
        try {
            return CharBuffer.wrap(parser.getTextCharacters(), parser.getTextOffset(), parser.getTextLength())
                    .slice();
        } catch (StreamConstraintsException e) {
            throw fault(Payloads.TOO_LARGE);
        }
    }

    boolean flag() throws IOException, ScriptException {
        if (parser.currentToken() != JsonToken.VALUE_TRUE) {
            expect(JsonToken.VALUE_FALSE, "true or false");
        }
        return parser.getBooleanValue();
    }

    long unsigned() throws IOException, ScriptException {
        return atLeast(0);
    }

    long signed() throws IOException, ScriptException {
        return atLeast(Long.MIN_VALUE);
    }

    private long atLeast(long least) throws IOException, ScriptException {
        if (parser.currentToken() != JsonToken.VALUE_NUMBER_INT
                || parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER
                || parser.getLongValue() < least) {
            throw unexpected("a whole number from " + least + " to " + Long.MAX_VALUE);
        }
        return parser.getLongValue();
    }

    /** Passes over the current value, whatever it is. */
    void skip() throws IOException, ScriptException {
        String field = path();
        for (int open = parser.currentToken().isStructStart() ? 1 : 0; open > 0; ) {
            JsonToken token = parser.nextToken();
            open += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
            if (parser.getParsingContext().getNestingDepth() > NESTING) {
                throw new ScriptException(line, field, "it is nested deeper than the limit of " + NESTING);
            }
        }
        if (parser.currentToken() == JsonToken.VALUE_STRING) {
            parser.finishToken();
        }
    }

    private void expect(JsonToken token, String what) throws IOException, ScriptException {
        if (parser.currentToken() != token) {
            throw unexpected(what);
        }
    }

    private ScriptException unexpected(String expected) throws IOException {
        String found = switch (parser.currentToken()) {
            case START_OBJECT -> "an object";
            case START_ARRAY -> "an array";
            case VALUE_STRING -> "the string " + Names.quote(parser.getText());
            default -> parser.getText();
        };
        return fault("expected " + expected + ", found " + found);
    }

    /** Returns a fault in the current value. Just after an object's end, the current value is that object. */
    ScriptException fault(String reason) {
        return new ScriptException(line, path(), reason);
    }

    /** Returns a fault in one field of the object that has just ended. */
    ScriptException fault(String field, String reason) {
        return new ScriptException(line, join(path(), field), reason);
    }

    ScriptException fault(JsonProcessingException failure) {
        String message = failure.getOriginalMessage();
        if (failure instanceof StreamConstraintsException) {
            return fault("a name, number or string is too long");
        }
        if (message.contains("end-of-input")) {
            return fault("the line ends before its JSON does: write each request on one line");
        }
        if (message.contains("code 0)")) {
            return fault("it holds a NUL character: save the script as UTF-8 or UTF-16");
        }
        return fault("not valid JSON: " + JACKSON_ADVICE.matcher(message).replaceFirst(""));
    }

    private String path() {
        JsonStreamContext context = parser.getParsingContext();
        return path(betweenFields && parser.currentToken() != JsonToken.FIELD_NAME ? context.getParent() : context);
    }

    private static String path(JsonStreamContext context) {
        if (context.inRoot()) {
            return "";
        }
        String outer = path(context.getParent());
        if (context.inArray()) {
            return context.hasCurrentIndex() ? outer + "[" + context.getCurrentIndex() + "]" : outer;
        }
        return context.hasCurrentName() ? join(outer, context.getCurrentName()) : outer;
    }

    private static String join(String outer, String field) {
        return (outer.isEmpty() ? "" : outer + ".") + (Names.isValid(field) ? field : Names.quote(field));
    }

    @Override
    public void close() throws IOException {
        parser.close();
    }
}
