package io.rdmo.internal.resp;

import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Answers what stock clients send as they connect and check their health. It runs on the event loop. */
final class Greetings {
    /** Clients choose their commands by Redis's version, and this is the oldest whose greetings are all answered. */
    private static final String REDIS_VERSION = "7.0.0";

    /** redis-benchmark warns unless it finds these two. */
    private static final Map<String, String> CONFIG = Map.of("save", "", "appendonly", "no");

    private final Access access;
    private final Words words;
    private final long id;
    private final Limits limits;
    private final BooleanSupplier admit;
    private final Runnable end;
    private boolean hasPlace;
    private @Nullable String clientName;

    Greetings(Access access, Words words, long id, Limits limits, BooleanSupplier admit, Runnable end) {
        this.access = access;
        this.words = words;
        this.id = id;
        this.limits = limits;
        this.admit = admit;
        this.end = end;
    }

    /** Throws, and ends the connection, unless it is within the limit on admitted connections. */
    void requirePlace() {
        hasPlace = hasPlace || admit.getAsBoolean();
        if (!hasPlace) {
            end.run();
            throw Session.tooManyConnections(limits);
        }
    }

    void answer(Command command, Verb verb, Replies out) {
        switch (verb) {
            case HELLO -> hello(command, out);
            case AUTH -> {
                authenticate(command, command.size() - 1);
                out.ok();
            }
            case PING, ECHO -> {
                if (command.size() == 1) {
                    out.status("PONG");
                } else {
                    out.bulk(command.segment(1));
                }
            }
            case SELECT -> {
                if (!command.is(1, '0')) {
                    throw new RespError("ERR DB index is out of range: rdmo has targets, and only database 0");
                }
                out.ok();
            }
            case CLIENT -> client(command, out);
            case COMMAND -> {
                switch (command.size() == 1 ? "" : keyword(command, 1)) {
                    case "COUNT" -> out.integer(0);
                    case "DOCS" -> out.map(0);
                    default -> out.array(0);
                }
            }
            case CONFIG -> config(command, out);
            case INFO ->
                out.bulk("# Server\r\nserver_name:rdmo\r\nredis_version:" + REDIS_VERSION
                        + "\r\nredis_mode:standalone\r\n\r\n# Persistence\r\nloading:0\r\n\r\n"
                        + "# Replication\r\nrole:master\r\n\r\n# Cluster\r\ncluster_enabled:0\r\n");
            case HELP -> {
                out.array(Verb.help().size());
                Verb.help().forEach(out::status);
            }
            case QUIT -> {
                out.ok();
                end.run();
            }
            default -> out.ok();
        }
    }

    /** A connection has one guess at a token, as on the worker's other port. */
    private void authenticate(Command command, int index) {
        String whyNot = access.authenticate(command.segment(index).toArray(ValueLayout.JAVA_BYTE));
        if (whyNot != null) {
            end.run();
            throw new RespError("WRONGPASS " + whyNot);
        }
        requirePlace();
    }

    private void hello(Command command, Replies out) {
        if (command.size() > 1 && !command.is(1, '2') && !command.is(1, '3')) {
            throw new RespError("NOPROTO unsupported protocol version: use 2 or 3");
        }
        for (int index = 2; index < command.size(); ) {
            if (keyword(command, index).equals("AUTH") && index + 2 < command.size()) {
                authenticate(command, index + 2);
                index += 3;
            } else if (keyword(command, index).equals("SETNAME") && index + 1 < command.size()) {
                clientName = words.text(command, index + 1);
                index += 2;
            } else {
                throw Verb.HELLO.misused("wrong arguments");
            }
        }
        String whyNot = access.whyNotAdmitted();
        if (whyNot != null) {
            throw new RespError("NOAUTH " + whyNot);
        }
        out.isResp3 = command.size() > 1 ? command.is(1, '3') : out.isResp3;
        out.map(7);
        List.of("server", "rdmo", "version", REDIS_VERSION, "proto").forEach(out::bulk);
        out.integer(out.isResp3 ? 3 : 2);
        out.bulk("id");
        out.integer(id);
        List.of("mode", "standalone", "role", "master", "modules").forEach(out::bulk);
        out.array(0);
    }

    private void client(Command command, Replies out) {
        switch (keyword(command, 1)) {
            case "ID" -> out.integer(id);
            case "GETNAME" -> {
                if (clientName == null) {
                    out.nil();
                } else {
                    out.bulk(clientName);
                }
            }
            case "SETNAME" -> {
                if (command.size() != 3) {
                    throw Verb.CLIENT.misused("wrong number of arguments");
                }
                clientName = words.text(command, 2);
                out.ok();
            }
            case "SETINFO", "NO-EVICT", "NO-TOUCH" -> out.ok();
            default -> throw unknownSubcommand(command);
        }
    }

    private void config(Command command, Replies out) {
        if (!keyword(command, 1).equals("GET")) {
            throw unknownSubcommand(command);
        }
        List<String> known = IntStream.range(2, command.size())
                .mapToObj(index -> words.text(command, index))
                .filter(CONFIG::containsKey)
                .distinct()
                .toList();
        out.map(known.size());
        for (String name : known) {
            out.bulk(name);
            out.bulk(CONFIG.getOrDefault(name, ""));
        }
    }

    private RespError unknownSubcommand(Command command) {
        return new RespError("ERR unknown subcommand " + RespError.quote(words.text(command, 1))
                + ": this is rdmo and not Redis, and RDMO.HELP lists its commands");
    }

    private String keyword(Command command, int index) {
        return words.text(command, index).toUpperCase(Locale.ROOT);
    }
}
