package io.rdmo.it.mishap;

import io.rdmo.Rdmo;
import io.rdmo.RdmoException;
import io.rdmo.Target;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

/**
 * A process that obeys the orders on its input, and answers each with {@code ok}, {@code pending} or {@code failed}. As
 * an application would, it keeps what it has opened until a call fails. An exception that the API does not promise ends it.
 */
abstract class Client {
    private Rdmo rdmo;
    private RuntimeException failure;

    abstract void open(Target target) throws IOException;

    /** Returns the answer. */
    abstract String obey(String verb, int goal);

    /** Does a moment's work while there is no order, and returns false if it has no such work. */
    boolean work() throws IOException {
        return false;
    }

    /** Each order is its number, a verb, the directory and the goal. */
    final void serve() throws IOException {
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        while (true) {
            workUntilOrdered(orders);
            String order = orders.readLine();
            if (order == null) {
                return;
            }
            String[] words = order.split("\t", -1);
            IO.println(words[0] + ": " + answer(words[1], Path.of(words[2]), Integer.parseInt(words[3])));
        }
    }

    private void workUntilOrdered(BufferedReader orders) throws IOException {
        try {
            for (boolean hasWork = rdmo != null; hasWork && !orders.ready(); ) {
                hasWork = work();
            }
        } catch (RdmoException e) {
            fail(e);
        }
    }

    private String answer(String verb, Path directory, int goal) throws IOException {
        try {
            if (failure == null && verb.equals("close")) {
                close();
                return "ok";
            } else if (failure == null) {
                if (rdmo == null) {
                    rdmo = Rdmo.open(directory);
                    open(rdmo.target(Model.TARGET));
                }
                return obey(verb, goal);
            }
        } catch (RdmoException | IllegalArgumentException e) {
            fail(e);
        }
        String answer = "failed " + failure;
        failure = null;
        return answer;
    }

    private void fail(RuntimeException cause) {
        failure = cause;
        try {
            close();
        } catch (RdmoException likeTheFirst) {
            cause.addSuppressed(likeTheFirst);
        }
    }

    private void close() {
        try (Rdmo _ = rdmo) {
            rdmo = null;
        }
    }
}
