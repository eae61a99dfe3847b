package io.rdmo.internal.resp;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.DecoderException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client's socket. The event loop runs the client's commands in order. A task that must wait takes the session to
 * another thread, and commands that come meanwhile queue here. Only the event loop writes the fields.
 */
final class Connection extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");

    /** While this much waits behind a task, no more is read. Up to here, reading shows whether the client has gone. */
    private static final int QUEUED_COMMANDS = 256;

    private static final int QUEUED_BYTES = 64 << 10;

    /** The answers that one turn of the event loop may produce, before other clients have theirs. */
    private static final int TURN_BYTES = 256 << 10;

    /** The most memory that the refusal of one command takes while it is unread. */
    private static final int REFUSAL_BYTES = 256;

    /** The first commands, among which a stock client has its AUTH. */
    private static final int GREETINGS = 4;

    /** How long a closing connection discards input, since unread input would make the kernel drop the last answer. */
    private static final int LINGER_SECONDS = 1;

    private final Access access;
    private final RespServer server;
    private final Channel channel;
    private final InputMemory memory;
    private final CommandBuilder builder;
    private final RespParser parser;
    private final Session session;
    private final Replies replies;
    private final Deque<Command> queue = new ArrayDeque<>();
    private final long openedAt = System.nanoTime();

    /** Whether a task has the session, or the next turn is scheduled. */
    private boolean isBusy;

    private int greetingsLeft = GREETINGS;
    private boolean isClosing;
    private long unreadBytes;

    /** How many commands in a row have found too many answers unread. */
    private int overflow;

    private long lastRunAt = openedAt;
    private long lastSentAt = openedAt;
    private volatile boolean hasInputEnded;
    private volatile boolean isAbandoned;

    Connection(RespServer server, Channel channel, Access access, long id) {
        this.server = server;
        this.channel = channel;
        this.access = access;
        memory = new InputMemory(server.input);
        builder = new CommandBuilder(this::add, memory, access);
        parser = new RespParser(builder);
        replies = new Replies(channel.alloc(), server.output);
        session = new Session(server.store, access, id, () -> server.admit(this));
        channel.pipeline().addLast(new TlsDetector(access, server.handshakes), this);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf input = (ByteBuf) message;
        try {
            builder.setTime(System.nanoTime());
            while (input.isReadable()) {
                int length = Math.min(input.readableBytes(), server.scratch.length);
                input.readBytes(server.scratch, 0, length);
                parser.parse(server.scratch, length);
            }
        } finally {
            input.release();
        }
        serve();
    }

    /** A client may send AUTH and a large command at once, so the AUTH runs before the next command is read. */
    private void add(Command command) {
        queue.add(command);
        if (greetingsLeft > 0) {
            greetingsLeft--;
            if (access.whyNotAdmitted() != null) {
                serve();
            }
        }
    }

    private void serve() {
        while (!isBusy && !isClosing && !queue.isEmpty()) {
            int mostUnread = mostUnread();
            overflow = unreadBytes + replies.bytes() > mostUnread ? overflow + 1 : 0;
            if (overflow > mostUnread / REFUSAL_BYTES) {
                close();
                break;
            }
            Task task = session.next(queue, overflow > 0);
            if (!session.run(task, replies, null)) {
                send();
                handOver(task);
                break;
            }
            if (task instanceof WriteRun) {
                server.countUnawaitedRun();
            }
            finishTask();
            if (replies.bytes() > TURN_BYTES && !queue.isEmpty()) {
                isBusy = true;
                var _ = channel.eventLoop().schedule(this::resume, 0, TimeUnit.SECONDS);
                send();
                break;
            }
        }
        if (!isBusy) {
            send();
            if (hasInputEnded) {
                closeAfterAnswers();
            }
        }
        channel.config()
                .setAutoRead(queue.isEmpty() || (queue.size() < QUEUED_COMMANDS && memory.bytes() < QUEUED_BYTES));
    }

    private int mostUnread() {
        return server.output.isFull() || access.whyNotAdmitted() != null
                ? Limits.OWN_UNREAD_BYTES
                : Limits.UNREAD_BYTES;
    }

    private void handOver(Task task) {
        server.waiters.execute(() -> {
            try {
                session.run(task, replies, new Wait(server.limits.patience(), () -> isAbandoned, () -> hasInputEnded));
            } catch (OutOfMemoryError e) {
                // Only this client's connection fails: the others and the engines go on.
                channel.pipeline().fireExceptionCaught(e);
            } finally {
                channel.eventLoop().execute(this::resume);
            }
        });
        // Set last, so that a connection whose thread could not be started is still released.
        isBusy = true;
    }

    private void resume() {
        isBusy = false;
        if (isAbandoned) {
            release();
            return;
        }
        try {
            finishTask();
            serve();
        } catch (RuntimeException | OutOfMemoryError e) {
            // Netty would only log it, and the client would take the next answer for that of the lost command.
            channel.pipeline().fireExceptionCaught(e);
        }
    }

    private void finishTask() {
        long spent = session.takeSpentBytes();
        if (spent > 0) {
            memory.release(spent);
            lastRunAt = server.now;
        }
        if (session.hasEnded()) {
            send();
            closeAfterAnswers();
        }
    }

    private void send() {
        ByteBuf answers = replies.take();
        if (answers != null) {
            int cost = answers.capacity();
            lastSentAt = unreadBytes == 0 ? server.now : lastSentAt;
            unreadBytes += cost;
            server.output.take(cost);
            channel.writeAndFlush(answers).addListener(sent -> {
                unreadBytes -= cost;
                server.output.release(cost);
                lastSentAt = server.now;
                if (!sent.isSuccess()) {
                    close();
                }
            });
        }
    }

    /** Ends a client that has overstayed a limit of time, or whose token has been removed. */
    void review(long now) {
        long stall = server.limits.stall().toNanos();
        if (isBusy || memory.bytes() <= Limits.OWN_INPUT_BYTES) {
            lastRunAt = now;
        }
        if (unreadBytes > Limits.OWN_UNREAD_BYTES && now - lastSentAt > stall) {
            close();
        } else if (access.isRevoked()) {
            dismiss(new RespError("NOAUTH the token of this connection has been removed"));
        } else if (now - lastRunAt > stall) {
            dismiss(RespError.unavailable(
                    "TOO_SLOW",
                    "a large command or transaction must be complete within "
                            + server.limits.stall().toSeconds() + " s"));
        } else if (now - openedAt > server.limits.patience().toNanos() && access.whyNotAdmitted() != null) {
            dismiss(new RespError("NOAUTH " + access.whyNotAdmitted()));
        }
    }

    /** Closes the connection. The error is sent only if it cannot be taken for the answer of a command that runs. */
    void dismiss(RespError why) {
        if (isBusy || isClosing || unreadBytes > 0) {
            close();
        } else {
            replies.error(why);
            send();
            closeAfterAnswers();
        }
    }

    private void closeAfterAnswers() {
        if (!isClosing) {
            stopServing();
            channel.config().setAutoRead(true);
            channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(_ -> {
                if (hasInputEnded || !channel.isActive()) {
                    close();
                } else {
                    var _ = ((DuplexChannel) channel).shutdownOutput();
                    var _ = channel.eventLoop().schedule(this::close, LINGER_SECONDS, TimeUnit.SECONDS);
                }
            });
        }
    }

    private void stopServing() {
        isClosing = true;
        builder.end();
        queue.clear();
    }

    void close() {
        stopServing();
        hasInputEnded = true;
        isAbandoned = true;
        var _ = channel.close();
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownEvent) {
            hasInputEnded = true;
            if (isClosing && unreadBytes == 0) {
                close();
            } else {
                serve();
            }
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        stopServing();
        hasInputEnded = true;
        isAbandoned = true;
        if (!isBusy) {
            release();
        }
        context.fireChannelInactive();
    }

    private void release() {
        replies.discard();
        memory.release(memory.bytes());
        server.forget(this);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof IOException || cause instanceof DecoderException) {
            LOG.debug("the RESP connection from {} has ended: {}", channel.remoteAddress(), cause.toString());
        } else {
            LOG.error("the RESP connection from {} has failed", channel.remoteAddress(), cause);
        }
        close();
    }
}
