/* Opens a ring with the released rdmo.h, and drains it at each line of input. consumer.py gives the same answers. */
#define _DEFAULT_SOURCE 1
#include <fcntl.h>
#include <stdio.h>

/* The header has checked the ring's version, and is about to lock the ring. The test decides when it may. */
static int lock_when_told(int file, int command, struct flock *lock) {
    puts("locking");
    fflush(stdout);
    getchar();
    return fcntl(file, command, lock);
}

#define fcntl(file, command, lock) ((lock)->l_type == F_WRLCK ? lock_when_told : unlock)(file, command, lock)

static int unlock(int file, int command, struct flock *lock) {
    return (fcntl)(file, command, lock);
}

#include "released_rdmo.h"

int main(int argc, char **argv) {
    rdmo_ring ring;
    rdmo_status status = rdmo_ring_open(&ring, argv[argc - 1]);
    if (status != RDMO_OK) {
        printf("refused: %s\n", rdmo_explain(status));
        return 0;
    }
    do {
        printf("read");
        for (rdmo_record record; rdmo_ring_next(&ring, &record, 0) == RDMO_OK; rdmo_ring_release(&ring)) {
            printf(" %.*s", (int)record.length, (const char *)record.payload);
        }
        puts("");
        fflush(stdout);
    } while (getchar() != EOF);
    return 0;
}
