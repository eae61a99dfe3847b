/* Lets a test call rdmo.h: one command a line, its fields apart by tabs. driver.py gives the same answers. */
#include "rdmo.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static rdmo_ring ring;
static rdmo_region guards;
static rdmo_region table;
static unsigned char row[1 << 16];

static const char *text(void) {
    const char *field = strtok(NULL, "\t\n");
    if (field == NULL) {
        abort();
    }
    return field;
}

static uint64_t number(void) {
    return strtoull(text(), NULL, 10);
}

/* Answers for a failure. */
static int succeeded(rdmo_status status) {
    static const char *const names[] = {"ok",      "timeout", "dropped", "busy",    "damaged", "unsupported",
                                        "damaged", "invalid", "outside", "invalid", "system", "held",
                                        "restored", "forked", "needs-name", "no-reader", "invalid", "invalid",
                                        "damaged", "damaged"};
    if (status == RDMO_BUSY && ring.reader_pid != 0) {
        printf("busy: %s (process %" PRIu64 ")\n", rdmo_explain(status), ring.reader_pid);
    } else if (status != RDMO_OK) {
        printf("%s: %s\n", names[status], rdmo_explain(status));
    }
    return status == RDMO_OK;
}

static void print_hex(const unsigned char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        printf("%02x", bytes[i]);
    }
    puts("");
}

static int print_next(uint64_t timeout_ms) {
    rdmo_record record;
    if (!succeeded(rdmo_ring_next(&ring, &record, (uint32_t)timeout_ms))) {
        return 0;
    }
    printf("%" PRIu64 " %" PRIu64 " ", record.position, record.endpoint);
    print_hex(record.payload, record.length);
    return 1;
}

/* Prints the row. With `watch`, reads at least so many versions and rows, and counts those of mixed bytes. */
static void read_rows(int watch) {
    uint64_t guard_offset = number();
    uint64_t row_offset = number();
    size_t length = number();
    uint32_t timeout_ms = (uint32_t)number();
    uint64_t version = 0;
    uint64_t torn = 0;
    int64_t versions = watch ? (int64_t)number() : 1;
    for (int64_t reads = watch ? (int64_t)number() : 1; versions > 0 || reads > 0; reads--) {
        uint64_t last = version;
        if (!succeeded(rdmo_read_row(&guards, guard_offset, &table, row_offset, row, length, timeout_ms, &version))) {
            return;
        }
        if (!watch) {
            printf("%" PRIu64 " ", version);
            print_hex(row, length);
            return;
        }
        torn += memcmp(row, row + 1, length - 1) != 0;
        versions -= version != last;
    }
    printf("%" PRIu64 " torn\n", torn);
}

/* The child tries to be the reader. Then both live on until they are killed. */
static void fork_reader(void) {
    if (fork() != 0) {
        pause();
    }
    print_next(0);
    succeeded(rdmo_ring_release_to(&ring, ring.position));
    rdmo_ring_release(&ring);
    /* The JVM does not see the parent's end while another process has its output open. */
    fclose(stdout);
    fclose(stderr);
    pause();
}

static void list_readers(const char *path) {
    rdmo_reader readers[RDMO_MAX_READERS];
    size_t count;
    if (succeeded(rdmo_reader_list(path, readers, &count))) {
        printf("readers");
        for (size_t i = 0; i < count; i++) {
            printf(" %s@%" PRIu64 "+%" PRIu64 "%s", readers[i].name, readers[i].position, readers[i].lag_bytes,
                   readers[i].is_attached ? "*" : "");
        }
        puts("");
    }
}

/* Creates and drops a reader until the process is killed. */
static void churn(const char *path, const char *name) {
    puts("churning");
    fflush(stdout);
    for (;;) {
        rdmo_reader_create(path, name, RDMO_AT_OLDEST);
        rdmo_reader_drop(path, name);
    }
}

static void run_on_readers(const char *command) {
    const char *path = text();
    if (strcmp(command, "readers-list") == 0) {
        list_readers(path);
        return;
    }
    const char *name = text();
    if (strcmp(command, "readers-churn") == 0) {
        churn(path, name);
    }
    rdmo_status status = strcmp(command, "readers-drop") == 0
                             ? rdmo_reader_drop(path, name)
                             : rdmo_reader_create(path, name, strcmp(text(), "tail") ? RDMO_AT_OLDEST : RDMO_AT_TAIL);
    if (succeeded(status)) {
        puts("done");
    }
}

static void run(const char *command) {
    if (strncmp(command, "readers-", strlen("readers-")) == 0) {
        run_on_readers(command);
    } else if (strcmp(command, "open") == 0) {
        const char *path = text();
        const char *name = strtok(NULL, "\t\n");
        if (succeeded(name == NULL ? rdmo_ring_open(&ring, path) : rdmo_ring_open_named(&ring, path, name))) {
            printf("generation %" PRIu64 " at %" PRIu64 "\n", ring.generation, ring.position);
        }
    } else if (strcmp(command, "next") == 0) {
        print_next(number());
    } else if (strcmp(command, "consume") == 0) {
        uint64_t timeout_ms = number();
        for (uint64_t left = number(); left > 0 && print_next(timeout_ms); left--) {
            fflush(stdout);
            rdmo_ring_release(&ring);
        }
    } else if (strcmp(command, "release") == 0) {
        rdmo_ring_release(&ring);
        printf("at %" PRIu64 "\n", ring.position);
    } else if (strcmp(command, "release-to") == 0) {
        if (succeeded(rdmo_ring_release_to(&ring, number()))) {
            printf("at %" PRIu64 "\n", ring.position);
        }
    } else if (strcmp(command, "close") == 0) {
        rdmo_ring_close(&ring);
        puts("closed");
    } else if (strcmp(command, "fork") == 0) {
        fork_reader();
    } else if (strcmp(command, "map") == 0) {
        if (succeeded(rdmo_region_open(&guards, text())) && succeeded(rdmo_region_open(&table, text()))) {
            puts("mapped");
        }
    } else if (strcmp(command, "row") == 0 || strcmp(command, "watch") == 0) {
        read_rows(strcmp(command, "watch") == 0);
    } else {
        abort();
    }
}

int main(void) {
    char line[16384];
    while (fgets(line, sizeof line, stdin) != NULL) {
        run(strtok(line, "\t\n"));
        fflush(stdout);
    }
    return 0;
}
