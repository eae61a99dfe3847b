package io.rdmo.bench;

import java.io.IOException;
import java.nio.file.Path;

/** Chooses the trial of each system in one case, with that many bytes of memory to write to. */
record Trials(Case measured, Path directory, long bytes) {
    /** Sets the system up in this process. */
    Trial open(Contender system) throws IOException, InterruptedException {
        if (system == Contender.RDMO) {
            return rdmo();
        }
        return system.isRdmo() ? yardstick(system) : peer(system);
    }

    private Trial rdmo() throws IOException, InterruptedException {
        return switch (measured) {
            case IDLE -> new IdleTrial(directory);
            case IDLE_READER -> new IdleReaderTrial(directory);
            case IDLE_LINKS, IDLE_LINKS_FABRIC -> new IdleLinksTrial(directory, measured.route());
            case MEMORY, MEMORY_FABRIC -> new MemoryTrial(directory, measured.route(), Math.clamp(bytes >> 20, 8, 256));
            case RING_64_READERS -> new RingReadersTrial(directory, bytes, 4);
            case ENDPOINTS_64 -> new EndpointsTrial(directory, bytes, false);
            case ENDPOINTS_64_NEW -> new EndpointsTrial(directory, bytes, true);
            case RECOVERY -> new RecoveryTrial(directory, 4 * bytes);
            case REPLAY -> new HistoryTrial(directory, HistoryTrial.Job.REPLAY, bytes);
            case SCALE_REPLAY -> new HistoryTrial(directory, HistoryTrial.Job.REPLAY, 4 * bytes);
            case BLAME, SCALE_BLAME -> new HistoryTrial(directory, HistoryTrial.Job.BLAME, 4 * bytes);
            case STARTUP -> new StartupTrial(directory, true);
            case SCALE_REQUESTS -> new ScaleTrial(directory, records(), 1, 1);
            case SCALE_ENDPOINTS -> new ScaleTrial(directory, records() / 10, 10, 1);
            case SCALE_POINTERS -> new ScaleTrial(directory, records() / 10, 1, 10);
            case RESP_PUSH_PIPELINED, RESP_PUSH, RESP_PUSH_SYNC, RESP_PYTHON ->
                new RespTrial(measured, directory, records());
            default -> plain(measured);
        };
    }

    private Trial yardstick(Contender system) throws IOException, InterruptedException {
        return switch (system) {
            case RDMO_APPEND_64 -> plain(Case.APPEND_64);
            case RDMO_APPEND_64_SINGLE -> plain(Case.APPEND_64_SINGLE);
            case RDMO_APPEND_8_SINGLE -> plain(Case.APPEND_8_SINGLE);
            case RDMO_SCATTER_64 -> plain(Case.SCATTER_64);
            case RDMO_ROUNDTRIP -> plain(Case.ROUNDTRIP);
            case RDMO_ADD_HOT -> plain(Case.ADD_HOT);
            case RDMO_ONE_THREAD -> new RdmoTrial(measured, system, directory, bytes, WorkerProcess::start);
            case RDMO_WAITING -> new RdmoTrial(measured, system, directory, halfTheMemory(), WorkerProcess::start);
            case RDMO_ONE_READER -> new RingReadersTrial(directory, bytes, 0);
            case RDMO_NO_HISTORY -> new RecoveryTrial(directory, 0);
            case RDMO_NO_CACHE -> new StartupTrial(directory, false);
            case RDMO_TENTH -> tenth();
            default -> throw new IllegalArgumentException(system + " is not a form of rdmo");
        };
    }

    private Trial tenth() throws IOException, InterruptedException {
        return switch (measured) {
            case SCALE_REPLAY -> new HistoryTrial(directory, HistoryTrial.Job.REPLAY, 4 * bytes / 10);
            case SCALE_BLAME -> new HistoryTrial(directory, HistoryTrial.Job.BLAME, 4 * bytes / 10);
            default -> new ScaleTrial(directory, records() / 10, 1, 1);
        };
    }

    private Trial peer(Contender system) throws IOException, InterruptedException {
        int recordBytes = measured.recordBytes;
        return switch (system) {
            case REDIS ->
                new RedisTrial(
                        RedisServer.overUnixSocket(directory, RedisServer.FORCED_LOG),
                        recordBytes,
                        measured.awaitedRecords(bytes));
            case REDIS_NO_LOG -> new RedisTrial(RedisServer.overTcp(directory), recordBytes, records() / 16);
            case REDIS_INCRBY -> new RedisAddsTrial(directory, records() / 32);
            case REDIS_XREADGROUP -> new RedisStreamTrial(directory, recordBytes, records() / 8);
            case REDIS_XADD ->
                new RedisXaddTrial(measured, directory, records() / (measured == Case.RESP_PYTHON ? 4 : 1));
            case SOCKET -> new SocketTrial(measured, directory, bytes, false);
            case SOCKET_TLS -> new SocketTrial(measured, directory, bytes, true);
            case FABRIC -> new FabricTrial(measured, directory, bytes);
            case AERON -> new AeronTrial(directory, AeronTrial.Mode.SINGLE, recordBytes, bytes);
            case AERON_BATCHED -> new AeronTrial(directory, AeronTrial.Mode.BATCHED, recordBytes, bytes);
            case AERON_CONCURRENT -> new AeronTrial(directory, AeronTrial.Mode.CONCURRENT, recordBytes, bytes);
            case AERON_ARCHIVE -> new AeronTrial(directory, AeronTrial.Mode.RECORDED, recordBytes, bytes);
            case CHRONICLE -> new ChronicleTrial(directory, measured, bytes);
            case READ -> new HistoryTrial(directory, HistoryTrial.Job.READ, 4 * bytes);
            case PING_PONG -> new PingPongTrial(directory, measured.pace(), bytes);
            case COPY -> new CopyTrial(directory, recordBytes, bytes);
            default -> throw new IllegalArgumentException(system + " is not a peer");
        };
    }

    private Trial plain(Case load) throws IOException {
        return new RdmoTrial(load, Contender.RDMO, directory, bytes, WorkerProcess::start);
    }

    private int records() {
        return Math.toIntExact(bytes / measured.recordBytes);
    }

    /** In whole mebibytes, since a record may be that long. */
    private long halfTheMemory() {
        return Math.ceilDiv(bytes, 2 << 20) << 20;
    }
}
