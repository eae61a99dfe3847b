package io.rdmo.internal.resp;

/** An endpoint or a region, written {@code TARGET/NAME}. The API checks each part when it is used. */
record Name(String target, String name) {
    static Name parse(String text) {
        int slash = text.indexOf('/');
        if (slash < 1 || slash == text.length() - 1) {
            throw RespError.syntax(RespError.quote(text) + " must name its target: write TARGET/NAME");
        }
        return new Name(text.substring(0, slash), text.substring(slash + 1));
    }

    @Override
    public String toString() {
        return target + "/" + name;
    }
}
