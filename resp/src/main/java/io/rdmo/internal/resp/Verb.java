package io.rdmo.internal.resp;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The commands, each with its operands as {@code RDMO.HELP} and errors show them. */
enum Verb {
    PUSH("RDMO.PUSH", 4, Verb.ANY, "TARGET/ENDPOINT number ring payload [option ...]"),
    ADD("RDMO.ADD", 5, Verb.ANY, "TARGET/ENDPOINT number region offset value [option ...]"),
    APPEND(
            "RDMO.APPEND",
            6,
            Verb.ANY,
            "TARGET/ENDPOINT number pointer-region offset region payload [--slice start length] [option ...]"),
    SCATTER(
            "RDMO.SCATTER",
            2,
            Verb.ANY,
            "TARGET/ENDPOINT number [region offset payload ...] [--guard region offset] [option ...]"),
    FLUSH("RDMO.FLUSH", 1, 3, "TARGET/ENDPOINT [--after number]"),
    LAST("RDMO.LAST", 1, 1, "TARGET/ENDPOINT"),
    READ("RDMO.READ", 3, 3, "TARGET/REGION offset length"),
    COUNTER("RDMO.COUNTER", 2, 2, "TARGET/REGION offset"),
    ROW("RDMO.ROW", 5, 5, "TARGET/GUARD-REGION guard-offset region offset length"),
    READER("RDMO.READER", 2, 3, "TARGET/RING reader [--at-tail]"),
    NEXT("RDMO.NEXT", 5, 5, "TARGET/RING reader after-position|- count timeout-ms"),
    RELEASE("RDMO.RELEASE", 3, 3, "TARGET/RING reader position"),
    CREATE("RDMO.CREATE", 2, 3, "TARGET/REGION size [--ring]"),
    REGIONS("RDMO.REGIONS", 1, 1, "TARGET"),
    CLOSE("RDMO.CLOSE", 1, 2, "TARGET/ENDPOINT | TARGET/RING reader"),
    HELP("RDMO.HELP", 0, 0, ""),
    MULTI("MULTI", 0, 0, ""),
    EXEC("EXEC", 0, 0, ""),
    DISCARD("DISCARD", 0, 0, ""),
    AUTH("AUTH", 1, 2, "[user] token"),
    HELLO("HELLO", 0, 6, "[2|3 [AUTH user token] [SETNAME name]]"),
    PING("PING", 0, 1, "[text]"),
    ECHO("ECHO", 1, 1, "text"),
    SELECT("SELECT", 1, 1, "0"),
    CLIENT("CLIENT", 1, Verb.ANY, "ID|GETNAME|SETNAME name|SETINFO attribute value"),
    COMMAND("COMMAND", 0, Verb.ANY, "[COUNT|DOCS|INFO|LIST]"),
    CONFIG("CONFIG", 2, Verb.ANY, "GET name ..."),
    INFO("INFO", 0, Verb.ANY, "[section ...]"),
    UNWATCH("UNWATCH", 0, 0, ""),
    QUIT("QUIT", 0, 0, "");

    private static final int ANY = Integer.MAX_VALUE;
    private static final Map<String, Verb> BY_NAME =
            Stream.of(values()).collect(Collectors.toUnmodifiableMap(verb -> verb.word, verb -> verb));

    private final String word;
    private final int fewest;
    private final int most;
    private final String operands;

    Verb(String word, int fewest, int most, String operands) {
        this.word = word;
        this.fewest = fewest;
        this.most = most;
        this.operands = operands;
    }

    static @Nullable Verb named(String name) {
        return BY_NAME.get(name.toUpperCase(Locale.ROOT));
    }

    /** Whether the command adds a request to an endpoint's queue. */
    boolean isRequest() {
        return compareTo(FLUSH) <= 0;
    }

    /** Whether the command is about a target, and enqueues nothing. */
    boolean isQuery() {
        return !isRequest() && compareTo(CLOSE) <= 0;
    }

    boolean isOfTransaction() {
        return this == MULTI || this == EXEC || this == DISCARD;
    }

    void requireOperands(Command command) {
        if (command.size() - 1 < fewest || command.size() - 1 > most) {
            throw misused("wrong number of arguments");
        }
    }

    RespError misused(String problem) {
        return RespError.syntax(problem + ": write " + usage());
    }

    String usage() {
        return (word + " " + operands).strip();
    }

    static List<String> help() {
        return Stream.concat(
                        Stream.of(values())
                                .filter(verb -> verb.compareTo(AUTH) <= 0)
                                .map(Verb::usage),
                        Stream.of(
                                "A write's options: --fence, --if region offset value, --result, --flush, --writer id.",
                                "Number an endpoint's writes 1, 2, 3, so that a resend has no effect. * takes the next"
                                        + " number, and its resend counts twice.",
                                "REJECTED and UNAVAILABLE mean not enqueued. PENDING and REFUSED mean enqueued. After"
                                        + " UNKNOWN, resend under the same number.",
                                "This is rdmo, which has none of Redis's data types. See its docs/resp.md."))
                .toList();
    }
}
