package io.rdmo.internal.cli.script;

import static io.rdmo.internal.cli.script.Field.BASE;
import static io.rdmo.internal.cli.script.Field.BASE64;
import static io.rdmo.internal.cli.script.Field.CAPACITY;
import static io.rdmo.internal.cli.script.Field.ENTRIES;
import static io.rdmo.internal.cli.script.Field.GUARD;
import static io.rdmo.internal.cli.script.Field.HEX;
import static io.rdmo.internal.cli.script.Field.OFFSET;
import static io.rdmo.internal.cli.script.Field.POINTER;
import static io.rdmo.internal.cli.script.Field.REGION;
import static io.rdmo.internal.cli.script.Field.TEXT;
import static io.rdmo.internal.cli.script.Field.VALUE;

import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.RejectedException;
import io.rdmo.Scatter;
import io.rdmo.Status;
import io.rdmo.internal.cli.script.Field.Entries;
import io.rdmo.internal.cli.script.Field.Word;
import io.rdmo.internal.cli.script.NameCache.PointerKey;
import io.rdmo.internal.cli.script.ParsedRequest.Call;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.Refusal;
import java.util.List;

/** How a script writes an op: its name, its own fields, and how their values become a request. */
record OpForm(String name, List<Field<?>> fields, Builder builder) {
    static final List<OpForm> ALL = List.of(
            new OpForm("append", List.of(POINTER, REGION, BASE, CAPACITY, TEXT, HEX, BASE64), OpForm::append),
            new OpForm("scatter", List.of(ENTRIES, GUARD), OpForm::scatter),
            new OpForm("push", List.of(REGION, TEXT, HEX, BASE64), OpForm::push),
            new OpForm("add", List.of(REGION, OFFSET, VALUE), OpForm::add),
            new OpForm("flush", List.of(), _ -> ParsedRequest.FLUSH));

    /** Must find every fault that the API would reject, since a file is checked without calling the API. */
    interface Builder {
        Call build(Values line) throws ScriptException;
    }

    private static Call append(Values line) throws ScriptException {
        Word word = line.require(POINTER);
        Region data = line.require(REGION);
        byte[] payload = line.payload();
        long base = line.orElse(BASE, 0L);
        long capacity =
                line.orElse(CAPACITY, base == 0 ? AppendOperands.WHOLE_REGION : Math.max(0, data.size() - base));
        try {
            Pointer pointer = line.operands.pointer(new PointerKey(word.region(), word.offset(), data, base, capacity));
            return new Call(
                    payload.length, true, out -> out.append(pointer, payload), out -> out.append(pointer, payload));
        } catch (RejectedException e) {
            if (word.region().isRing()
                    || e.status() == Status.MISALIGNED
                    || word.offset() > word.region().size() - Long.BYTES) {
                throw line.misplaced("pointer.", e);
            }
            throw line.rejected(data.isRing() ? "region" : base > data.size() ? "base" : "capacity", e);
        }
    }

    private static Call scatter(Values line) throws ScriptException {
        Entries entries = line.require(ENTRIES);
        Word guard = line.find(GUARD);
        if (guard != null) {
            try {
                entries.scatter().guard(guard.region().guard(guard.offset()));
            } catch (RejectedException e) {
                throw line.misplaced("guard.", e);
            }
        }
        Scatter scatter = entries.scatter();
        return new Call(entries.bytes(), guard != null, out -> out.scatter(scatter), out -> out.scatter(scatter));
    }

    private static Call push(Values line) throws ScriptException {
        byte[] payload = line.payload();
        Region ring = line.checkedRegion(
                "push", line.requirePayloadField(), shape -> Refusal.checkRecord(shape, payload.length));
        return new Call(payload.length, true, out -> out.push(ring, payload), out -> out.push(ring, payload));
    }

    private static Call add(Values line) throws ScriptException {
        long offset = line.require(OFFSET);
        long value = line.require(VALUE);
        Region region = line.checkedRegion("add", OFFSET, shape -> Refusal.checkWord(shape, offset));
        return new Call(
                2 * Long.BYTES, true, out -> out.add(region, offset, value), out -> out.add(region, offset, value));
    }
}
