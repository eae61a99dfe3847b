// SPDX-License-Identifier: Apache-2.0

import java.net.URI;
import java.nio.charset.StandardCharsets;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.commands.ProtocolCommand;

/**
 * Pushes readings 1 to COUNT to the ring "events", each exactly once, however often it is stopped and run again. It
 * needs Java 17, and {@code redis.clients:jedis} from Maven Central.
 *
 * <pre>java -cp 'lib/*' Producer.java redis://HOST:PORT COUNT</pre>
 */
public final class Producer {
    private static final String ENDPOINT = "default/sensor-java";
    private static final ProtocolCommand LAST = () -> "RDMO.LAST".getBytes(StandardCharsets.US_ASCII);
    private static final ProtocolCommand PUSH = () -> "RDMO.PUSH".getBytes(StandardCharsets.US_ASCII);

    private Producer() {}

    /** Any failure ends the process, since the next run finds out from RDMO.LAST what was enqueued. */
    public static void main(String[] arguments) {
        if (arguments.length != 2) {
            System.err.println("usage: Producer redis://HOST:PORT COUNT");
            System.exit(2);
        }
        try (Jedis worker = new Jedis(URI.create(arguments[0]))) {
            long last = (Long) worker.sendCommand(LAST, ENDPOINT);
            System.out.println("resuming after " + last);
            for (long number = last + 1; number <= Long.parseLong(arguments[1]); number++) {
                worker.sendCommand(PUSH, ENDPOINT, Long.toString(number), "events", "reading " + number);
            }
        }
    }
}
