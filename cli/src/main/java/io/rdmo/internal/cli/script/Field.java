package io.rdmo.internal.cli.script;

import io.rdmo.Region;
import io.rdmo.RejectedException;
import io.rdmo.Scatter;
import io.rdmo.Status;
import io.rdmo.internal.ops.ScatterWriter;
import io.rdmo.internal.request.Refusal;
import java.io.IOException;
import java.util.List;

/** A field's name, and how to read its value. A field may precede {@code op}, so a name means the same in every op. */
final class Field<T> {
    static final Field<Region> REGION = new Field<>("region", in -> in.operands.region(in.json.string()));
    static final Field<Long> OFFSET = new Field<>("offset", in -> in.json.unsigned());
    static final Field<Long> BASE = new Field<>("base", in -> in.json.unsigned());
    static final Field<Long> CAPACITY = new Field<>("capacity", in -> in.json.unsigned());
    static final Field<Long> VALUE = new Field<>("value", in -> in.json.signed());
    static final Field<byte[]> TEXT = payload("text");
    static final Field<byte[]> HEX = payload("hex");
    static final Field<byte[]> BASE64 = payload("base64");
    static final Field<Word> POINTER = new Field<>("pointer", Field::word);
    static final Field<Word> GUARD = new Field<>("guard", Field::word);
    static final Field<Entries> ENTRIES = new Field<>("entries", Field::entries);

    static final Field<Condition> IF = new Field<>("if", Field::condition);
    private static final Field<Long> EQUALS = new Field<>("equals", in -> in.json.signed());

    static final List<Field<byte[]>> PAYLOADS = List.of(TEXT, HEX, BASE64);

    private static final List<Field<?>> OF_A_WORD = List.of(REGION, OFFSET);
    private static final List<Field<?>> OF_A_CONDITION = List.of(REGION, OFFSET, EQUALS);
    private static final List<Field<?>> OF_AN_ENTRY = List.of(REGION, OFFSET, TEXT, HEX, BASE64);

    /** Reads the current value of the line's JSON. */
    interface Reader<T> {
        T read(Values in) throws IOException, ScriptException;
    }

    record Word(Region region, long offset) {}

    record Condition(Region region, long offset, long value) {}

    /** A scatter's entries, and the number of bytes that they take in a batch. */
    record Entries(Scatter scatter, int bytes) {}

    final String name;
    final Reader<T> reader;

    /** Whether the value is ignored. Error messages do not suggest an ignored field. */
    final boolean isIgnored;

    Field(String name, Reader<T> reader) {
        this(name, reader, false);
    }

    private Field(String name, Reader<T> reader, boolean isIgnored) {
        this.name = name;
        this.reader = reader;
        this.isIgnored = isIgnored;
    }

    /** Returns a field that may have any value, and whose value is skipped. */
    static Field<Boolean> ignored(String name) {
        Reader<Boolean> skip = in -> {
            in.json.skip();
            return true;
        };
        return new Field<>(name, skip, true);
    }

    private static Field<byte[]> payload(String encoding) {
        return new Field<>(encoding, in -> {
            if (in.payloadField() != null) {
                throw in.json.fault("it is a second payload: give only one of text, hex and base64");
            }
            return Payloads.decode(encoding, in.json.chars());
        });
    }

    private static Word word(Values in) throws IOException, ScriptException {
        Values word = Values.read(in.json, in.operands, OF_A_WORD);
        return new Word(word.require(REGION), word.require(OFFSET));
    }

    private static Condition condition(Values in) throws IOException, ScriptException {
        Values condition = Values.read(in.json, in.operands, OF_A_CONDITION);
        long offset = condition.require(OFFSET);
        Region region = condition.checkedRegion("condition", OFFSET, shape -> Refusal.checkWord(shape, offset));
        return new Condition(region, offset, condition.require(EQUALS));
    }

    private static Entries entries(Values in) throws IOException, ScriptException {
        in.json.array();
        Scatter scatter = in.operands.emptyScatter();
        int bytes = 0;
        while (in.json.nextElement()) {
            Values entry = Values.read(in.json, in.operands, OF_AN_ENTRY);
            byte[] payload = entry.payload();
            try {
                scatter.put(entry.require(REGION), entry.require(OFFSET), payload);
            } catch (RejectedException e) {
                throw e.status() == Status.TOO_LARGE
                        ? in.json.fault(String.valueOf(e.getMessage()))
                        : entry.misplaced("", e);
            }
            bytes += ScatterWriter.ENTRY_HEADER_BYTES + payload.length;
        }
        return new Entries(scatter, bytes);
    }
}
