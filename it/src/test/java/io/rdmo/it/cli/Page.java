package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A page of the docs, whose examples the tests run. */
record Page(String path) {
    static final Page README = new Page("README.md");
    static final Page DEPLOYMENT = new Page("docs/deployment.md");

    /** The first block of code in that language that starts so. */
    String block(String language, String start) throws IOException {
        return find("(?s)```" + language + "\n(" + Pattern.quote(start) + ".*?)```");
    }

    /** The first span of code in the text that starts so. */
    String span(String start) throws IOException {
        return find("`(" + Pattern.quote(start) + "[^`]*)`");
    }

    private String find(String pattern) throws IOException {
        Matcher code = Pattern.compile(pattern).matcher(Files.readString(Shell.CHECKOUT.resolve(path)));
        assertThat(code.find()).as("%s has %s", path, pattern).isTrue();
        return code.group(1);
    }
}
