/* SPDX-License-Identifier: Apache-2.0
 *
 * Pushes readings 1 to COUNT to the ring "events", each exactly once, however often it is stopped and run again.
 *
 *     gcc producer.c -lhiredis -o producer && ./producer SOCKET COUNT
 */
#include <hiredis/hiredis.h>
#include <stdio.h>
#include <stdlib.h>

#define ENDPOINT "default/sensor-c"

/* Exits on any failure, since the next run finds out from RDMO.LAST what was enqueued. */
static long long number_in(redisContext *worker, redisReply *reply) {
    if (reply == NULL || reply->type != REDIS_REPLY_INTEGER) {
        fprintf(stderr, "%s\n", reply == NULL ? worker->errstr : reply->str);
        exit(1);
    }
    long long number = reply->integer;
    freeReplyObject(reply);
    return number;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: producer SOCKET COUNT\n");
        return 2;
    }
    redisContext *worker = redisConnectUnix(argv[1]);
    if (worker == NULL || worker->err) {
        fprintf(stderr, "%s: %s\n", argv[1], worker == NULL ? "out of memory" : worker->errstr);
        return 1;
    }

    long long last = number_in(worker, redisCommand(worker, "RDMO.LAST %s", ENDPOINT));
    printf("resuming after %lld\n", last);
    for (long long number = last + 1; number <= atoll(argv[2]); number++) {
        char reading[32];
        size_t length = (size_t)snprintf(reading, sizeof reading, "reading %lld", number);
        number_in(worker, redisCommand(worker, "RDMO.PUSH %s %lld events %b", ENDPOINT, number, reading, length));
    }
    redisFree(worker);
    return 0;
}
