package io.rdmo.it.mishap;

import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.cli.Main;
import java.nio.file.Path;
import java.util.Arrays;

/** The {@code rdmo} command. With no arguments it runs each line of its input as one, which spares the JVM's start. */
final class CommandMain {
    private CommandMain() {}

    public static void main(String[] arguments) {
        if (arguments.length > 1) {
            Main.main(Arrays.copyOfRange(arguments, 1, arguments.length));
        }
        for (String order = IO.readln(); order != null; order = IO.readln()) {
            String[] words = order.split("\t", -1);
            Commands.Result result = Commands.run(Path.of(words[1]), Arrays.copyOfRange(words, 2, words.length));
            IO.println(words[0] + ": " + result.status() + " " + (result.out() + result.err()).replace('\n', ' '));
        }
    }
}
