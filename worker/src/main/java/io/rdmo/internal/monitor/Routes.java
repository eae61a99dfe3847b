package io.rdmo.internal.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadPoolExecutor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers {@code /metrics}, {@code /livez} and {@code /readyz}. Pages of metrics are built on {@code pageThread},
 * because a request's thread must be interruptible, and a wait for the disk or the log is not.
 */
record Routes(Health health, Duration patience, Callable<byte[]> pages, ThreadPoolExecutor pageThread)
        implements HttpHandler {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");

    // The server releases a broken connection only if the handler throws, and HttpExchange.close() swallows the
    // failure. The handler therefore closes the two streams, and not the exchange.
    @Override
    public void handle(HttpExchange exchange) throws IOException {
        exchange.getRequestBody().close();
        if (!exchange.getRequestMethod().matches("GET|HEAD")) {
            sendLine(exchange, 405, "use GET or HEAD");
            return;
        }
        switch (exchange.getRequestURI().getRawPath()) {
            case "/livez" -> sendProbe(exchange, "live", health.whyNotLive(patience));
            case "/readyz" -> sendProbe(exchange, "ready", health.whyNotReady(patience));
            case "/metrics" -> sendMetrics(exchange);
            default -> sendLine(exchange, 404, "the paths are /metrics, /livez and /readyz");
        }
    }

    private void sendMetrics(HttpExchange exchange) throws IOException {
        FutureTask<byte[]> page = new FutureTask<>(this::buildPage);
        pageThread.execute(page);
        try {
            send(exchange, 200, MetricsPage.TYPE, page.get());
        } catch (ExecutionException logged) {
            sendLine(exchange, 500, "the metrics cannot be gathered: see the worker's log");
        } catch (InterruptedException aborted) {
            pageThread.remove(page);
            throw new InterruptedIOException();
        }
    }

    private byte[] buildPage() throws Exception {
        try {
            return pages.call();
        } catch (Exception | Error e) {
            LOG.error("cannot gather the metrics: {}", Failures.explain(e));
            throw e;
        }
    }

    private static void sendProbe(HttpExchange exchange, String state, Optional<String> whyNot) throws IOException {
        String line = whyNot.map(why -> "not " + state + ": " + why).orElse(state);
        sendLine(exchange, whyNot.isEmpty() ? 200 : 503, line);
    }

    private static void sendLine(HttpExchange exchange, int status, String line) throws IOException {
        send(exchange, status, "text/plain; charset=utf-8", (line + "\n").getBytes(UTF_8));
    }

    private static void send(HttpExchange exchange, int status, String type, byte[] body) throws IOException {
        Headers headers = exchange.getResponseHeaders();
        headers.set("Content-Type", type);
        headers.set("Content-Length", Integer.toString(body.length));
        headers.set("Allow", "GET, HEAD");
        headers.set("Cache-Control", "no-store");
        headers.set("Connection", "close");
        if (exchange.getRequestMethod().equals("HEAD")) {
            exchange.sendResponseHeaders(status, -1);
        } else {
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
            exchange.getResponseBody().close();
        }
    }
}
