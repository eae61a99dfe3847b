package io.rdmo.internal.cli.base;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.rdmo.internal.store.ReaderStatus;

/** How a named reader is shown, which is the same in {@code reader list} and in {@code status}. */
public record ReaderView(ReaderStatus reader) {
    public ObjectNode json() {
        return JsonNodeFactory.instance
                .objectNode()
                .put("name", reader.name())
                .put("position", reader.position())
                .put("lag_bytes", reader.lagBytes())
                .put("attached", reader.isAttached());
    }
}
