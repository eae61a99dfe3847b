package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Follows every relative link of the pages, to its file and its heading. */
class PageLinksTest extends ShellTest {
    private static final Pattern FENCED_CODE = Pattern.compile("(?ms)^ *```.*?^ *```");
    private static final Pattern LINK = Pattern.compile("(?m)(?:\\]\\(|^\\[[^]]+]: |(?:src|href)=\")([^)\\s\"]+)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)");

    @Test
    void noLinkInTheCheckoutIsDead() throws IOException {
        assertThat(deadLinks(Shell.CHECKOUT)).isEmpty();
    }

    @Tag("build")
    @Test
    void noLinkInTheArchiveIsDead() throws Exception {
        shell.quietly("mkdir app && tar -xzf \"$('" + Shell.CHECKOUT + "/bin/dist' .)\" --strip-components=1 -C app");

        assertThat(deadLinks(scratch.resolve("app"))).isEmpty();
    }

    @Test
    void aMissingFileOrHeadingIsFound() throws IOException {
        Files.createDirectory(scratch.resolve("docs"));
        Files.writeString(scratch.resolve("docs/a.md"), "## The owner's `--sync`\n```sh\n# comment\n```\n[up](../..)");
        Files.writeString(scratch.resolve("README.md"), """
                [good](docs/a.md#the-owners---sync), [far](https://example.org/x), ![gone](b.png),
                [code](docs/a.md#comment) and [here](#nothing)
                """);

        assertThat(deadLinks(scratch))
                .containsExactlyInAnyOrder(
                        "README.md: b.png", "README.md: docs/a.md#comment", "README.md: #nothing", "docs/a.md: ../..");
    }

    private static List<String> deadLinks(Path given) throws IOException {
        Path root = given.toRealPath();
        List<String> dead = new ArrayList<>();
        try (Stream<Path> top = Files.list(root);
                Stream<Path> docs = Files.list(root.resolve("docs"))) {
            for (Path page : Stream.concat(top, docs)
                    .filter(file -> file.toString().endsWith(".md"))
                    .toList()) {
                for (String link : find(LINK, page)) {
                    if (!link.matches("[a-z]+:.*") && !isAlive(root, page, link)) {
                        dead.add(root.relativize(page) + ": " + link);
                    }
                }
            }
        }
        return dead;
    }

    private static boolean isAlive(Path root, Path page, String link) throws IOException {
        String[] parts = link.split("#", 2);
        Path file = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]).normalize();
        return file.startsWith(root)
                && Files.exists(file)
                && (parts.length == 1 || anchors(file).contains(parts[1]));
    }

    /** As GitHub names headings, with a number for each repetition. */
    private static Set<String> anchors(Path page) throws IOException {
        Set<String> anchors = new HashSet<>();
        for (String heading : find(HEADING, page)) {
            String anchor = heading.toLowerCase(Locale.ROOT)
                    .replaceAll("[^\\p{L}\\p{N} _-]", "")
                    .replace(' ', '-');
            String unique = anchor;
            for (int repetition = 1; !anchors.add(unique); repetition++) {
                unique = anchor + "-" + repetition;
            }
        }
        return anchors;
    }

    private static List<String> find(Pattern pattern, Path page) throws IOException {
        String prose = FENCED_CODE.matcher(Files.readString(page)).replaceAll("");
        return pattern.matcher(prose).results().map(match -> match.group(1)).toList();
    }
}
