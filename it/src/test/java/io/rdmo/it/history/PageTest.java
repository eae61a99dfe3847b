package io.rdmo.it.history;

import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.RefusedException;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.testing.HistoryFixture;
import io.rdmo.testing.Needs;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogType;

/** Opens the page in headless Chromium. */
class PageTest extends HistoryFixture {
    private static final String MARKUP = "</script><img src=x id=in>%DATA%";

    /** It warns that it has no DevTools bindings for this browser, which nothing here uses. */
    private static final Logger SELENIUM = Logger.getLogger("org.openqa.selenium");

    static {
        SELENIUM.setLevel(Level.SEVERE);
    }

    private static File program(String name) {
        Optional<File> found = Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(bin -> new File(bin, name))
                .filter(File::canExecute)
                .findFirst();
        Needs.require(found.isPresent(), name);
        return found.orElseThrow();
    }

    /** Returns the page's size, once the checks have passed and the browser has logged no error. */
    private long look(Consumer<ChromeDriver> checks) throws IOException {
        Path page = sandbox.file("page.html");
        done("inspect --html " + page);
        ChromeOptions options = new ChromeOptions()
                .setBinary(program("chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--disable-crash-reporter",
                        "--host-resolver-rules=MAP * ~NOTFOUND",
                        "--window-size=1400,900",
                        "--user-data-dir=" + sandbox.file("profile"));
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        ChromeDriverService service = new ChromeDriverService.Builder()
                .usingDriverExecutable(program("chromedriver"))
                .build();
        sandbox.allowThreads("(UrlChecker|JdkHttpClient|Driver Service).*");
        ChromeDriver browser = new ChromeDriver(service, options);
        try {
            browser.get(page.toUri().toString());
            checks.accept(browser);
            assertThat(browser.manage().logs().get(LogType.BROWSER).getAll()).isEmpty();
        } finally {
            browser.quit();
        }
        eventually().until(() -> ProcessHandle.current().descendants().findAny().isEmpty());
        return Files.size(page);
    }

    private static List<String> texts(ChromeDriver browser, String selector) {
        return browser.findElements(By.cssSelector(selector)).stream()
                .map(WebElement::getText)
                .toList();
    }

    private static List<String> marks(WebElement lane) {
        return lane.findElements(By.cssSelector("path")).stream()
                .map(path -> path.getDomAttribute("class"))
                .toList();
    }

    @Tag("browser")
    @Test
    void itHasALaneForEachEndpointAndAClickOnACellShowsItsRequestsAsText() throws IOException {
        sandbox.startWorker();
        put("a", 0, "first");
        put("b", 0, MARKUP);
        as("a", out -> out.fence().scatter(new Scatter().put(table, 64, bytes("fenced"))));
        assertThatThrownBy(() -> as("b", out -> out.append(tail.slice(0, 1), bytes(MARKUP))))
                .isInstanceOf(RefusedException.class);
        done("pause --endpoint b");
        sandbox.stopWorker();
        try (Endpoint out = target.endpoint("b")) {
            out.append(tail, bytes("waits"));
        }

        look(browser -> {
            assertThat(texts(browser, "#summary")).containsExactly("9 requests, of which 1 refused.");
            assertThat(texts(browser, ".name")).containsExactly("a\n4 requests", "b\n5 requests, 1 refused");
            List<WebElement> lanes = browser.findElements(By.cssSelector(".lane svg"));
            assertThat(marks(lanes.get(0))).containsExactly("ran", "fence", "flush");
            assertThat(marks(lanes.get(1))).containsExactly("pause", "pending", "ran", "flush", "refusal");

            List<WebElement> cells = browser.findElements(By.cssSelector(".map button"));
            List<String> colours = browser.findElements(By.cssSelector(".name .swatch")).stream()
                    .map(swatch -> swatch.getCssValue("background-color"))
                    .toList();
            assertThat(colours).doesNotHaveDuplicates();
            assertThat(List.of(cells.getLast(), cells.getFirst()))
                    .map(cell -> cell.getCssValue("background-color"))
                    .isEqualTo(colours);
            cells.getFirst().click();
            assertThat(texts(browser, "#detail h3")).containsExactly("table: offset 0, length 8");
            assertThat(texts(browser, "#detail .entry b")).map(String::strip).containsExactly("b:1", "a:1");
            assertThat(texts(browser, "#detail .entry code").getFirst()).contains(MARKUP);
            assertThat(texts(browser, "#events").getFirst()).contains("REGION_FULL", MARKUP, "endpoint b was paused");
            assertThat(browser.findElements(By.cssSelector("img, [src], [href]")))
                    .isEmpty();
        });
    }

    @Tag("browser")
    @Test
    void withTenMillionRequestsFromManyEndpointsItStaysSmall() throws IOException {
        sandbox.startWorker();
        byte[] payload = {'x'};
        Region big = target.create("big", 16 * MIB);
        Pointer pointer = words.pointer(8, big);
        for (int endpoint = 0; endpoint < 40; endpoint++) {
            as("e" + endpoint, out -> {
                try (Batch batch = out.batch()) {
                    IntStream.range(1, 250_000).forEach(_ -> batch.append(pointer, payload));
                    batch.commit();
                }
            });
        }

        long size = look(browser -> {
            assertThat(texts(browser, "#summary")).containsExactly("10,000,000 requests, of which 0 refused.");
            assertThat(texts(browser, ".name")).hasSize(33).endsWith("other endpoints\n2,000,000 requests");
            browser.findElement(By.cssSelector(".map button")).click();
            assertThat(texts(browser, "#detail p").getFirst()).startsWith("9,999,960 writes, of which the newest");
        });
        assertThat(size).isLessThan(2 * MIB);
    }

    @Test
    void itReplacesOnlyAnEarlierPage() throws IOException {
        Path page = sandbox.file("page.html");
        done("inspect --html " + page);
        done("inspect --html " + page);
        Files.writeString(page, "mine");

        assertThat(rdmo(2, "inspect --html " + page).err()).contains("is not an earlier page");
        assertThat(page).hasContent("mine");
    }
}
