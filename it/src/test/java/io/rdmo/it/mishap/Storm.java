package io.rdmo.it.mishap;

import static io.rdmo.it.mishap.Model.PRODUCERS;
import static io.rdmo.it.mishap.Model.TARGET;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.testing.Jvm;
import io.rdmo.testing.Sandbox;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiPredicate;
import java.util.regex.Pattern;
import org.awaitility.core.ConditionTimeoutException;

/**
 * A worker, two producers, a ring's consumer and an operator on one host, and the steps from which mishaps are made. Any
 * error from any of them fails the test, unless the mishap at hand has said that it {@linkplain #expect expects} it.
 */
final class Storm {
    /** What a process is told of files that are no longer at their path. */
    static final String GONE = "(removed|dropped), moved or replaced";

    private static final Pattern NOTHING = Pattern.compile("(?!)");

    /** What a consumer is told when the ring is not the one from which it stored its position. */
    private static final Pattern RING_RESTORED = Pattern.compile("IllegalArgumentException.*restored");

    final Host host;
    final Random random = new Random();

    /** The name of rdmo's directory on the host's disk. */
    String directory = "state";

    /** Whether the next worker forces its groups. */
    boolean isSync;

    private final Sandbox sandbox;
    private final List<Party> producers = new ArrayList<>();
    private final List<Party> clients = new ArrayList<>();
    private final Party consumer;
    private final Party operator;
    private final Results results;
    private Jvm worker;

    /** How many items each producer is to have sent. */
    private int goal;

    /** For each producer, the checkpoints of the batches that it was told were enqueued, and that are still owed. */
    private final List<NavigableSet<Integer>> enqueued = new ArrayList<>();

    private final int[] enqueuedAtBackup = new int[PRODUCERS];
    private final Set<Party> unanswered = new LinkedHashSet<>();
    private final Set<Party> failed = new LinkedHashSet<>();
    private final Set<String> errors = new LinkedHashSet<>();
    private final List<String> latestAnswers = new ArrayList<>();
    private Pattern expected = NOTHING;
    private boolean mayRingRepeat;
    private int kills;

    Storm(Sandbox sandbox, Host host) {
        this.sandbox = sandbox;
        this.host = host;
        for (int producer = 0; producer < PRODUCERS; producer++) {
            producers.add(new Party(sandbox, ProducerMain.class, "" + producer));
            enqueued.add(new TreeSet<>(List.of(0)));
        }
        results = new Results(sandbox.file("results"));
        consumer =
                new Party(sandbox, ConsumerMain.class, sandbox.file("results").toString());
        operator = new Party(sandbox, CommandMain.class);
        clients.addAll(producers);
        clients.add(consumer);
    }

    /** The path of a file of the target, on the host's disk. */
    String inTarget(String file) {
        return directory + "/targets/" + TARGET + "/" + file;
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    int goal() {
        return goal;
    }

    int kills() {
        return kills;
    }

    NavigableSet<Integer> checkpoints(int producer) {
        return enqueued.get(producer);
    }

    // Processes

    /** Starts whoever is not running. */
    void start() throws IOException {
        for (Party client : clients) {
            client.start(host.wrapper());
        }
        if (worker == null) {
            worker = startAnotherWorker();
        }
    }

    private Jvm startAnotherWorker() throws IOException {
        String path = host.inside(directory).toString();
        Jvm started = Jvm.brief(
                sandbox, host.wrapper(), CommandMain.class, "worker", "--retain=1m", "--sync=" + isSync, "--dir", path);
        eventually().until(() -> started.errors().contains("ready: ") || !started.isAlive());
        return started;
    }

    /** Starts a second worker without ending the first, which must then stop by itself with an expected error. */
    void startSuccessor() throws IOException {
        Jvm successor = startAnotherWorker();
        awaitWorkersError();
        worker = successor;
    }

    void awaitWorkersError() throws IOException {
        eventually().alias("the worker stops").until(() -> !worker.isAlive());
        hearWorker();
    }

    void restartProducerInContainer() throws IOException {
        kill(producers.getFirst());
        producers.getFirst().start(host.container());
    }

    void killProducerInContainer() throws IOException {
        kill(producers.getFirst());
    }

    void killAnyone() throws IOException {
        int victim = random.nextInt(clients.size() + 2);
        if (victim < clients.size()) {
            kill(clients.get(victim));
        } else {
            killWorker();
        }
    }

    private void kill(Party client) throws IOException {
        kills += client.isRunning() ? 1 : 0;
        client.kill();
        unanswered.remove(client);
        readProgress();
    }

    void killWorker() throws IOException {
        hearWorker();
        if (worker != null) {
            kills++;
            worker.close();
            forgetWorker();
        }
    }

    /** Stops the worker as a service manager does. */
    void stopWorker() throws IOException, InterruptedException {
        worker.signal("TERM");
        worker.finish(0);
        forgetWorker();
    }

    private void forgetWorker() throws IOException {
        assertThat(worker.errors()).as("the worker's log").doesNotContain("not foreseen", "\tat ");
        worker = null;
    }

    /** Has each client finish what it was told, and close the directory. */
    void closeClients() throws IOException {
        order(clients.stream().filter(Party::isRunning).toList(), "close");
        hearClients();
    }

    void killEveryone() throws IOException {
        killWorker();
        for (Party client : clients) {
            kill(client);
        }
        operator.kill();
    }

    // Work

    /** Has every client open the directory, gives the producers more to send, and returns while they are at it. */
    void load() throws IOException {
        order(clients, "send");
        hearClients();
        goal += random.nextInt(200, 700);
        order(producers, "send");
        LockSupport.parkNanos(TimeUnit.MICROSECONDS.toNanos(random.nextInt(40_000)));
    }

    /** Stops or kills the worker, and leaves each producer with a backlog in a new file, and the directory closed. */
    void stopWithBacklog() throws IOException, InterruptedException {
        load();
        if (random.nextBoolean()) {
            killWorker();
        } else {
            stopWorker();
        }
        closeClients();
        load();
        closeClients();
    }

    private void order(List<Party> parties, String verb) throws IOException {
        hearClients();
        for (Party party : parties) {
            party.order(verb, host.inside(directory), goal);
            unanswered.add(party);
        }
    }

    /** Runs a command on the directory, which must exit with that status, and returns all that it printed. */
    String rdmo(int status, String line) throws IOException {
        operator.start(host.wrapper());
        operator.order(host.inside(directory), line.replace(' ', '\t'));
        String answer = operator.answer();
        assertThat(answer).as("the status and the output of rdmo %s", line).startsWith(status + " ");
        return answer;
    }

    /** Runs a command on the target, which must succeed. */
    String rdmo(String line) throws IOException {
        return rdmo(0, line + " --target " + TARGET);
    }

    /** Makes the target, from which the producers start at their first items. */
    void makeTarget() throws IOException {
        rdmo("region create words --size 64");
        rdmo("region create log --size " + Model.LOG_BYTES);
        rdmo("region create ring --size 128k --ring");
        goal = 0;
        forgetEnqueued();
    }

    // Backups

    /** Replaces the directory {@code backup} with an export. */
    void backUp() throws IOException, InterruptedException {
        noteBackup();
        host.run("rm -rf backup");
        rdmo(0, "export --all " + host.inside("backup"));
    }

    /** Notes that a backup is about to be made, and must have all that is enqueued now. */
    void noteBackup() throws IOException {
        readProgress();
        for (int producer = 0; producer < PRODUCERS; producer++) {
            enqueuedAtBackup[producer] = enqueued.get(producer).last();
        }
    }

    /** Notes that the target has gone back to the backup. */
    void noteRestore() throws IOException {
        forgetEnqueued();
        for (int producer = 0; producer < PRODUCERS; producer++) {
            enqueued.get(producer).add(enqueuedAtBackup[producer]);
        }
    }

    /** Lets producers find any checkpoint, and the consumer be told that its position is of no use. */
    void forgetEnqueued() throws IOException {
        readProgress();
        enqueued.forEach(checkpoints -> checkpoints.retainAll(List.of(0)));
        letRingRepeat();
    }

    void letRingRepeat() {
        mayRingRepeat = true;
    }

    /** Gives the directory up, and puts the backup in its place. */
    void restore() throws IOException, InterruptedException {
        killWorker();
        closeClients();
        host.run("rm -rf " + directory + "; cp -a backup " + directory);
        noteRestore();
    }

    // Verdicts

    /** Until the next {@link #settle}, an error that has this pattern in it is accepted. */
    void expect(String pattern) {
        expected = Pattern.compile(pattern, Pattern.DOTALL);
    }

    /** Requires that every producer has failed, or does so as soon as it is given more to send. */
    void requireProducersToFail() throws IOException {
        hearClients();
        goal++;
        order(producers.stream().filter(producer -> !failed.contains(producer)).toList(), "send");
        hearClients();
        assertThat(failed.containsAll(producers))
                .as("every producer has failed, with the errors %s", errors)
                .isTrue();
    }

    void requireError() throws IOException {
        assertThat(endsInError())
                .as("there is an error that matches %s", expected)
                .isTrue();
    }

    /** Runs until there is an expected error, or else until all is applied, and then requires that memory is exact. */
    boolean endsInError() throws IOException {
        start();
        runUntil(() -> isDrained() || !errors.isEmpty());
        if (errors.isEmpty()) {
            checkMemory((_, _) -> false);
        }
        return !errors.isEmpty();
    }

    /** Requires that all is applied and consumed exactly, with no further error. Returns the errors before that. */
    List<String> settle() throws IOException {
        hearClients();
        expected = NOTHING;
        start();
        runUntil(this::isDrained);
        checkMemory((_, _) -> false);
        List<String> met = List.copyOf(errors);
        errors.clear();
        failed.clear();
        mayRingRepeat = false;
        return met;
    }

    /** Runs without the consumer until all that is not lost is applied, and requires just that much in memory. */
    void settleWithout(BiPredicate<Integer, Integer> isLost) throws IOException {
        start();
        runUntil(() -> flush(producers));
        checkMemory(isLost);
    }

    void closeConsumer() throws IOException {
        order(List.of(consumer), "close");
    }

    boolean hasHeard(String text) {
        return errors.stream().anyMatch(error -> error.contains(text));
    }

    private void runUntil(Callable<Boolean> condition) throws IOException {
        try {
            eventually().until(condition);
        } catch (ConditionTimeoutException e) {
            throw new AssertionError(
                    "it has stopped, with no error that matches " + expected + ": " + latestAnswers
                            + (worker == null ? "" : worker.errors()),
                    e);
        }
    }

    private boolean isDrained() throws IOException {
        return flush(clients) && results.reaches(goal);
    }

    private boolean flush(List<Party> parties) throws IOException {
        hearWorker();
        order(parties, "flush");
        return hearClients();
    }

    private void checkMemory(BiPredicate<Integer, Integer> isLost) throws IOException {
        Model.checkMemory(host.outside(inTarget("regions")), goal, isLost);
    }

    private void hearWorker() throws IOException {
        if (worker != null && !worker.isAlive()) {
            assertThat(worker.exitStatus())
                    .as("the status of a worker that logged %s", worker.errors())
                    .isEqualTo(3);
            hear("worker: " + worker.errors().lines().toList().reversed());
            forgetWorker();
        }
    }

    /** Waits for the clients' answers, and returns whether all are well. */
    private boolean hearClients() throws IOException {
        latestAnswers.clear();
        for (Party client : unanswered) {
            String answer = client.answer();
            latestAnswers.add(answer);
            if (client == consumer
                    && mayRingRepeat
                    && RING_RESTORED.matcher(answer).find()) {
                results.forgetPosition();
            } else if (answer.startsWith("failed ")) {
                failed.add(client);
                hear((client == consumer ? "consumer " : "producer ") + answer);
            } else if (answer.startsWith("pending ") && expected.matcher(answer).find()) {
                errors.add("producer " + answer);
            }
        }
        unanswered.clear();
        readProgress();
        return latestAnswers.stream().allMatch("ok"::equals);
    }

    private void hear(String error) {
        assertThat(error).as("an error that this mishap may cause").containsPattern(expected);
        errors.add(error);
    }

    /** A producer sends a lost batch again, so memory alone cannot show that enqueued means kept. */
    private void readProgress() throws IOException {
        for (int producer = 0; producer < PRODUCERS; producer++) {
            for (String line : producers.get(producer).takeLines()) {
                String[] words = line.split(" ", -1);
                if (words[0].equals("from")) {
                    assertThat(Integer.parseInt(words[1]))
                            .as("the checkpoint from which producer %d resumes", producer)
                            .isGreaterThanOrEqualTo(enqueued.get(producer).last());
                } else if (words[0].equals("at")) {
                    enqueued.get(producer).add(Integer.parseInt(words[1]));
                }
            }
        }
    }
}
