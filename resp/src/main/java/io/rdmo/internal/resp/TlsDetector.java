package io.rdmo.internal.resp;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.ssl.SslHandler;
import java.util.List;
import java.util.concurrent.Executor;
import javax.net.ssl.SSLEngine;

/** Puts TLS in its own place if a client's first byte starts a handshake, and tells a client of the wrong kind. */
final class TlsDetector extends ByteToMessageDecoder {
    private static final byte HANDSHAKE = 0x16;

    private final Access access;
    private final Executor handshakes;
    private boolean hasRefused;

    TlsDetector(Access access, Executor handshakes) {
        this.access = access;
        this.handshakes = handshakes;
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        boolean isTls = in.getByte(in.readerIndex()) == HANDSHAKE;
        SSLEngine engine = isTls && !hasRefused ? access.newTlsEngine() : null;
        if (engine != null) {
            context.pipeline().replace(this, null, new SslHandler(engine, handshakes));
        } else if (!isTls && !hasRefused && !access.needsTls()) {
            context.pipeline().remove(this);
        } else {
            in.skipBytes(in.readableBytes());
            if (!hasRefused) {
                String text = isTls
                        ? "-ERR this port has no TLS: connect without it\r\n"
                        : "-REJECTED TLS_NEEDED this port takes only TLS 1.3: use rediss:// or redis-cli --tls\r\n";
                context.writeAndFlush(Unpooled.copiedBuffer(text, US_ASCII)).addListener(ChannelFutureListener.CLOSE);
            }
            hasRefused = true;
        }
    }
}
