package io.rdmo.internal.cli.history;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.Sizes;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.history.Author;
import io.rdmo.internal.history.Blame;
import io.rdmo.internal.history.Blame.Unwritten;
import io.rdmo.internal.history.Blame.Write;
import io.rdmo.internal.history.History;
import io.rdmo.internal.history.LiveBytes;
import io.rdmo.internal.history.Origin;
import io.rdmo.internal.history.Range;
import io.rdmo.internal.history.RangeSummary;
import io.rdmo.internal.history.RegionImage;
import io.rdmo.internal.history.RegionNames;
import io.rdmo.internal.history.Verdict;
import io.rdmo.internal.history.print.Times;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.Condition;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "blame",
        description = {
            "Names the requests that wrote some bytes, newest first.",
            "It says whether memory matches what they wrote, differs (something else has written it) or is unknown"
                    + " (history does not say). It exits 1 if the record has a gap."
        },
        footer = "  rdmo blame table --offset 77248 --length 64")
public final class BlameCommand extends HistoryCommand {
    @Parameters(paramLabel = "NAME", description = "The region.")
    String name = "";

    @Option(
            names = "--offset",
            paramLabel = "SIZE",
            converter = Sizes.class,
            required = true,
            description = "The first byte.")
    long offset;

    @Option(
            names = "--length",
            paramLabel = "SIZE",
            converter = Sizes.class,
            description = "How many bytes, up to 1MiB. Default: 1.")
    long length = 1;

    @Option(
            names = "--limit",
            paramLabel = "N",
            description = "How many writes, up to 10000. Default: 1000, or 20 on a terminal.")
    @Nullable
    Integer limit;

    @Option(names = "--json", description = "Prints JSON Lines.")
    boolean json;

    @Override
    boolean readsMemory() {
        return true;
    }

    @Override
    int run(History history, LiveMemory reach, ProgressLine progress, Terminal terminal) throws IOException {
        StoredRegion region = region(history, name);
        Range range = range(region);
        int most = limit != null ? limit : terminal.isScreen() ? 20 : 1000;
        if (most < 1 || most > Blame.MAX_WRITES) {
            throw new IllegalArgumentException("--limit must be from 1 to " + Blame.MAX_WRITES + ", not " + most);
        }
        Blame blame;
        try (LiveBytes memory = reach.open(region).orElse(null)) {
            if (memory == null) {
                terminal.tell("region " + name + " is not compared: " + LiveMemory.whyNot(region));
            }
            blame = new Blame(history, region.shape(), range, memory, most);
        }
        history.requireRetained();
        progress.finish();
        if (json) {
            terminal.tell(summary(blame, range));
            printJson(blame, history, terminal);
        } else {
            terminal.result(summary(blame, range));
            printText(blame, region, history, terminal);
        }
        if (blame.hasMore()) {
            terminal.tell("history has older writes too: raise --limit, or use rdmo inspect --region " + name
                    + " --offset " + offset + " --length " + length);
        }
        return tell(blame.losses(), terminal) ? Exit.REFUSED : Exit.DONE;
    }

    private Range range(StoredRegion region) {
        if (length < 1 || length > Blame.MAX_BYTES) {
            throw new IllegalArgumentException("--length must be from 1 to 1MiB: rdmo inspect takes any range");
        } else if (!region.shape().contains(offset, length)) {
            throw new IllegalArgumentException(String.format(
                    Locale.ROOT,
                    "--offset %,d with length %,d ends outside %s (%,d bytes)",
                    offset,
                    length,
                    name,
                    region.shape().size()));
        }
        return new Range(offset, length);
    }

    private String summary(Blame blame, Range range) {
        Verdict verdict = blame.verdict();
        RangeSummary worst = blame.bytesThat(verdict);
        String where = worst.bytes() == length
                ? ""
                : " at " + worst.listed().getFirst()
                        + (worst.count() > 1 ? " and " + (worst.count() - 1) + " more" : "");
        return name + " " + range + ": memory "
                + switch (verdict) {
                    case MATCHES -> "matches the record";
                    case DIFFERS -> "differs" + where + ": something other than a request wrote there last";
                    case UNKNOWN -> "is unknown" + where;
                };
    }

    private void printText(Blame blame, StoredRegion region, History history, Terminal terminal) throws IOException {
        for (Write write : blame.writes()) {
            Author author = write.author();
            String who = author != null
                    ? name(author, history)
                    : "not a request: the worker found it changed at " + Times.of(write.timeMillis());
            String part = write.writtenBytes() == write.range().length()
                    ? ""
                    : " (" + write.writtenBytes() + " of those bytes)";
            terminal.result("  " + write.range() + part + ": " + who + standing(write));
        }
        for (Unwritten part : blame.unwritten()) {
            terminal.result("  " + part.range() + ": " + whyUnwritten(part, region, history));
        }
    }

    private static String standing(Write write) {
        if (write.memory() == Verdict.UNKNOWN) {
            return write.isFinished() ? "; whether it was overwritten is unknown" : "; a worker has yet to finish it";
        } else if (write.standingBytes() == write.writtenBytes()) {
            return "; the last to write there";
        }
        boolean isFromOutside = write.author() != null && write.memory() == Verdict.DIFFERS;
        if (!write.isLast()) {
            return "; since overwritten" + (isFromOutside ? ", last from outside" : "");
        }
        return "; partly overwritten" + (isFromOutside ? " from outside" : "") + ", leaving " + write.standingBytes()
                + " of its " + write.writtenBytes() + " bytes";
    }

    private static String whyUnwritten(Unwritten part, StoredRegion region, History history) {
        if (part.memory() != Verdict.UNKNOWN) {
            return "no request has written there" + (part.memory() == Verdict.DIFFERS ? ", yet it is not zeros" : "");
        } else if (!RegionImage.mayBeWritten(region.shape(), part.range())) {
            return "no request writes there: that part of a ring's header is its creator's or its reader's";
        }
        return "no retained request wrote there" + (history.isComplete() ? "" : "; older history has expired");
    }

    private static void printJson(Blame blame, History history, Terminal terminal) throws IOException {
        for (Write write : blame.writes()) {
            ObjectNode line = line(write.author(), write.range(), write.memory(), history);
            line.put("last", write.isLast()).put("written", write.writtenBytes());
            line.put("standing", write.standingBytes()).put("time", Times.of(write.timeMillis()));
            if (write.author() != null) {
                putTerms(write.author(), line, history);
            }
            terminal.result(line.toString());
        }
        for (Unwritten part : blame.unwritten()) {
            ObjectNode line = line(null, part.range(), part.memory(), history);
            line.put("last", false).put("written", 0).put("standing", 0).putNull("time");
            terminal.result(line.toString());
        }
    }

    /** Adds the request's {@code if} and {@code result}, as a script gives them. */
    private static void putTerms(Author author, ObjectNode line, History history) {
        Condition condition = author.condition();
        if (condition != null) {
            line.putObject("if")
                    .put("region", new RegionNames(history).nameOf(condition.generation()))
                    .put("offset", condition.offset())
                    .put("equals", condition.value());
        }
        if (author.wantsResult()) {
            line.put("result", true);
        }
    }

    private static ObjectNode line(@Nullable Author author, Range range, Verdict memory, History history)
            throws IOException {
        Origin writer = author == null ? null : history.writerOf(author.endpoint(), author.queuePosition());
        return JsonNodeFactory.instance
                .objectNode()
                .put("endpoint", author == null ? null : history.nameOf(author.endpoint()))
                .put("sequence", author == null ? null : author.sequence())
                .put("op", author == null ? null : OpsTable.nameOf(author.op()))
                .put("host", writer == null ? null : writer.host())
                .put("pid", writer == null ? null : writer.pid())
                .put("offset", range.offset())
                .put("length", range.length())
                .put("memory", memory.word());
    }
}
