package io.rdmo.it.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Arrays;
import java.util.Map;

/** UCX's active messages over shared memory or TCP, the transport under DOCA RDMO, as UCX's own benchmark times them. */
record UcxTrial(int recordBytes, long bytes, String transports) implements Trial {
    private static final String PROGRAM = "ucx_perftest";

    @Override
    public Map<String, Double> round(int number) throws IOException, InterruptedException {
        String port = Integer.toString(Programs.freePort());
        String size = Integer.toString(recordBytes);
        // Its rate does not depend on the count, so small messages get no more time than large ones.
        String count = Long.toString(bytes / Math.max(recordBytes, 64));
        Process server = command("-p", port)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            String output = "";
            for (int attempt = 0; attempt < Programs.CONNECT_ATTEMPTS && server.isAlive(); attempt++) {
                Thread.sleep(100);
                Process client = command(
                                Programs.LOOPBACK, "-p", port, "-t", "ucp_am_bw", "-s", size, "-n", count, "-f", "-v")
                        .start();
                output = new String(client.getInputStream().readAllBytes(), UTF_8).strip();
                if (client.waitFor() == 0) {
                    // The last column of the last line is the message rate of the whole run.
                    return Map.of(MAIN, Double.valueOf(output.substring(output.lastIndexOf(',') + 1)));
                }
            }
            throw new IOException(PROGRAM + " failed: " + output);
        } finally {
            server.destroyForcibly().waitFor();
        }
    }

    private ProcessBuilder command(String... arguments) {
        ProcessBuilder command = new ProcessBuilder(PROGRAM).redirectErrorStream(true);
        command.command().addAll(Arrays.asList(arguments));
        command.environment().put("UCX_TLS", transports);
        if (transports.equals("tcp")) {
            command.environment().put("UCX_NET_DEVICES", "lo");
        }
        return command;
    }

    @Override
    public void close() {}
}
