package io.rdmo.internal.access;

import io.rdmo.internal.link.Grant;
import io.rdmo.internal.link.TextFile;
import io.rdmo.internal.store.Names;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The file of {@code --grants}, which holds no secret. Each line is a grant, and {@code #} starts a comment.
 *
 * <pre>
 * # name     right  targets         token file, from this file's directory
 * dashboard  read   prices,orders   dashboard.token
 * operator   admin  *               /etc/rdmo/operator.token
 * </pre>
 */
final class GrantsFile {
    static final int MAX_GRANTS = 256;

    private static final Pattern COMMENT = Pattern.compile("(^|\\h)#.*");
    private static final Pattern FIELDS = Pattern.compile("(\\H++)\\h++(\\H++)\\h++((?:[^\\h,]++|,\\h*+)++)\\h++(.+)");
    private static final Pattern ENDS = Pattern.compile("^\\h++|(?<!\\h)\\h++$");

    /** A grant and the file of its token. {@code place} names the line, for errors. */
    record Line(Grant grant, Path tokenFile, String place) {}

    private GrantsFile() {}

    /** Reports each bad line, and leaves it out. Throws {@link IllegalArgumentException} for an unreadable file. */
    static List<Line> read(Path file, Consumer<String> problems) {
        List<Line> grants = new ArrayList<>();
        Set<String> names = new HashSet<>();
        int number = 0;
        for (String line : TextFile.read(file, "grants file").lines().toList()) {
            String place = "line " + ++number + " of " + file;
            String text = ENDS.matcher(COMMENT.matcher(line).replaceFirst("")).replaceAll("");
            if (text.isEmpty()) {
                continue;
            } else if (grants.size() == MAX_GRANTS) {
                problems.accept(place + ": a worker has at most " + MAX_GRANTS + " grants");
                break;
            }
            try {
                Line parsed = parse(text, file, place);
                if (!names.add(parsed.grant.name())) {
                    throw new IllegalArgumentException("an earlier grant is called " + parsed.grant.name() + " too");
                }
                grants.add(parsed);
            } catch (IllegalArgumentException e) {
                problems.accept(place + ": " + e.getMessage());
            }
        }
        return grants;
    }

    /** Errors do not quote the whole line, since someone may have given a token file in this file's place. */
    private static Line parse(String text, Path file, String place) {
        Matcher fields = FIELDS.matcher(text);
        if (!fields.matches()) {
            throw new IllegalArgumentException("a grant is NAME RIGHT TARGETS TOKEN-FILE with spaces between, such as:"
                    + " dashboard read prices,orders dashboard.token");
        }
        Grant grant =
                new Grant(Names.check("grant", fields.group(1)), right(fields.group(2)), targets(fields.group(3)));
        return new Line(grant, file.resolveSibling(fields.group(4)), place);
    }

    private static Grant.Right right(String word) {
        for (Grant.Right right : Grant.Right.values()) {
            if (right.toString().equalsIgnoreCase(word)) {
                return right;
            }
        }
        throw new IllegalArgumentException(Names.quote(word)
                + " is not a right: write read, write or admin, each of which includes those before it");
    }

    private static @Nullable Set<String> targets(String list) {
        if (list.equals("*")) {
            return null;
        }
        Set<String> targets = new HashSet<>();
        for (String name : list.split(",\\h*", -1)) {
            targets.add(Names.check("target", name));
        }
        return Set.copyOf(targets);
    }
}
