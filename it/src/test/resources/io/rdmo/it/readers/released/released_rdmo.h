/* rdmo.h as first released, unchanged but for the removal of the functions that read rows. Do not update it. */
/*
 * Consumes rdmo's rings and reads its guarded rows, with no JVM. docs/readers.md has the protocol and an example.
 *
 * C11 or C++11, with GCC or Clang, on 64-bit little-endian Linux. It allocates nothing, prints nothing and starts no
 * thread. Names that end in an underscore are private.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef RDMO_H
#define RDMO_H

#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE 1
#endif

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#if !defined(__linux__) || !defined(__LP64__) || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "rdmo.h needs 64-bit little-endian Linux"
#endif
#ifndef MAP_ANONYMOUS
#error "rdmo.h needs more than ISO C declares: include it first, or compile with -D_DEFAULT_SOURCE"
#endif

typedef enum rdmo_status {
    RDMO_OK = 0,
    RDMO_TIMEOUT,
    RDMO_DROPPED,
    RDMO_BUSY,
    RDMO_NOT_A_RING,
    RDMO_OTHER_VERSION,
    RDMO_DAMAGED,
    RDMO_NO_SUCH_RECORD,
    RDMO_OUT_OF_BOUNDS,
    RDMO_MISALIGNED,
    RDMO_SYSTEM /* errno says which */
} rdmo_status;

/* A region's mapped file. Any number of threads may read rows of it. */
typedef struct rdmo_region {
    const unsigned char *bytes;
    uint64_t size;
} rdmo_region;

/* A record in place. Its payload starts at a multiple of 8, and never changes until the record is released. */
typedef struct rdmo_record {
    const unsigned char *payload;
    size_t length;
    uint64_t endpoint; /* the id of the endpoint that pushed it */
    uint64_t position; /* where it ends, in bytes since the ring was made */
} rdmo_record;

/* A ring's one reader. One thread uses it at a time. The caller may read the public fields, and changes none. */
typedef struct rdmo_ring {
    uint64_t generation; /* a stored position means something only in this generation */
    uint64_t position;   /* of the current record; at first, of the last that was released, or 0 */
    uint64_t reader_pid; /* the process that has the lock: after RDMO_BUSY, the other reader */

    unsigned char *bytes_;
    uint64_t size_;
    uint64_t capacity_;
    uint64_t head_;
    uint64_t tail_; /* loaded again only when it is reached, since its cache line is the worker's */
    int file_;
} rdmo_ring;

/* Offsets in a ring's file. */
enum {
    RDMO_VERSION_ = 8,
    RDMO_CAPACITY_ = 16,
    RDMO_GENERATION_ = 24,
    RDMO_DROPPED_ = 32,
    RDMO_READER_PID_ = 40,
    RDMO_TAIL_ = 64,
    RDMO_HEAD_ = 128,
    RDMO_SIGNAL_ = 192,
    RDMO_DATA_ = 256
};

enum {
    RDMO_SMALLEST_RING_ = 512,
    RDMO_FRAME_BYTES_ = 8,
    RDMO_LENGTH_BITS_ = 24,
    RDMO_SLEEPER_ = 1,
    RDMO_FUTEX_WAIT_ = 0,
    RDMO_F_OFD_SETLK_ = 37, /* glibc names it only under _GNU_SOURCE, which would change the includer's functions */
    RDMO_MILLISECOND_ = 1000000,
    RDMO_LONGEST_SLEEP_NS_ = 100 * RDMO_MILLISECOND_, /* a worker can die between moving the tail and ringing */
    RDMO_ROW_SPIN_NS_ = 50000,
    RDMO_LONGEST_ROW_NAP_NS_ = 20 * RDMO_MILLISECOND_
};

#define RDMO_SKIP_ UINT64_MAX

/* A status in words. For RDMO_SYSTEM, call it before anything changes errno. */
static inline const char *rdmo_explain(rdmo_status status) {
    switch (status) {
    case RDMO_OK: return "done";
    case RDMO_TIMEOUT: return "timed out";
    case RDMO_DROPPED: return "the ring has been dropped";
    case RDMO_BUSY: return "the ring already has a reader";
    case RDMO_NOT_A_RING: return "the file is damaged, or is not an rdmo ring";
    case RDMO_OTHER_VERSION: return "the ring has another version of the format, and this rdmo.h reads version 1";
    case RDMO_DAMAGED: return "the ring is damaged: drop it, and make it again";
    case RDMO_NO_SUCH_RECORD: return "the ring has no record at that position";
    case RDMO_OUT_OF_BOUNDS: return "the guard or the row is not inside its region";
    case RDMO_MISALIGNED: return "the guard's offset is not a multiple of 8";
    case RDMO_SYSTEM: return strerror(errno);
    default: return "not a status of rdmo.h";
    }
}

static inline uint64_t rdmo_load_(const unsigned char *bytes, uint64_t offset) {
    return __atomic_load_n((const uint64_t *)(const void *)(bytes + offset), __ATOMIC_ACQUIRE);
}

static inline uint32_t rdmo_load32_(const unsigned char *bytes, uint64_t offset) {
    return __atomic_load_n((const uint32_t *)(const void *)(bytes + offset), __ATOMIC_ACQUIRE);
}

static inline void rdmo_store_(rdmo_ring *ring, uint64_t offset, uint64_t value) {
    __atomic_store_n((uint64_t *)(void *)(ring->bytes_ + offset), value, __ATOMIC_RELEASE);
}

static inline int64_t rdmo_now_ns_(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 * RDMO_MILLISECOND_ + now.tv_nsec;
}

/* The shorter of two times, of which one is under a second. */
static inline struct timespec rdmo_shorter_(int64_t one_ns, int64_t other_ns) {
    struct timespec span = {0, one_ns < other_ns ? one_ns : other_ns};
    return span;
}

static inline void rdmo_close_file_(int file) {
    int cause = errno;
    close(file);
    errno = cause;
}

/* Maps a whole file, and returns its descriptor or -1. */
static inline int rdmo_map_(const char *path, int access, unsigned char **bytes, uint64_t *size) {
    /* Opening a named pipe by mistake must not hang. */
    int file = open(path, access | O_CLOEXEC | O_NONBLOCK);
    struct stat about;
    if (file < 0) {
        return -1;
    }
    if (fstat(file, &about) == 0) {
        int protection = access == O_RDWR ? PROT_READ | PROT_WRITE : PROT_READ;
        void *mapped = mmap(NULL, (size_t)about.st_size, protection, MAP_SHARED, file, 0);
        if (mapped != MAP_FAILED) {
            *bytes = (unsigned char *)mapped;
            *size = (uint64_t)about.st_size;
            return file;
        }
    }
    rdmo_close_file_(file);
    return -1;
}

static inline int rdmo_lock_(int file, short type) {
    struct flock first_byte;
    memset(&first_byte, 0, sizeof first_byte);
    first_byte.l_type = type;
    first_byte.l_whence = SEEK_SET;
    first_byte.l_len = 1;
    return fcntl(file, RDMO_F_OFD_SETLK_, &first_byte);
}

/* Acquires every record below the tail, if a worker that keeps the rules could have left it there. */
static inline rdmo_status rdmo_load_tail_(rdmo_ring *ring) {
    uint64_t tail = rdmo_load_(ring->bytes_, RDMO_TAIL_);
    if (tail > INT64_MAX || tail < ring->tail_ || tail - ring->head_ > ring->capacity_ || (tail | ring->head_) % 8) {
        return RDMO_DAMAGED;
    }
    ring->tail_ = tail;
    return RDMO_OK;
}

static inline rdmo_status rdmo_become_reader_(rdmo_ring *ring) {
    if (ring->size_ < RDMO_SMALLEST_RING_ || memcmp(ring->bytes_, "RDMORING", 8) != 0) {
        return RDMO_NOT_A_RING;
    }
    if (rdmo_load32_(ring->bytes_, RDMO_VERSION_) != 1) {
        return RDMO_OTHER_VERSION;
    }
    ring->capacity_ = (ring->size_ - RDMO_DATA_) / 16 * 16;
    if (rdmo_load_(ring->bytes_, RDMO_CAPACITY_) != ring->capacity_) {
        return RDMO_DAMAGED;
    }
    if (rdmo_lock_(ring->file_, F_WRLCK) != 0) {
        ring->reader_pid = rdmo_load_(ring->bytes_, RDMO_READER_PID_);
        return errno == EAGAIN || errno == EACCES ? RDMO_BUSY : RDMO_SYSTEM;
    }
    ring->reader_pid = (uint64_t)getpid();
    rdmo_store_(ring, RDMO_READER_PID_, ring->reader_pid);
    ring->generation = rdmo_load_(ring->bytes_, RDMO_GENERATION_);
    ring->position = ring->tail_ = ring->head_ = rdmo_load_(ring->bytes_, RDMO_HEAD_);
    return rdmo_load_tail_(ring);
}

/* Lets another reader in, and unmaps the ring. Held records stay. Harmless after a failed open or another close. */
static inline void rdmo_ring_close(rdmo_ring *ring) {
    if (ring->bytes_ != NULL) {
        /* A forked child shares the lock: it must neither keep it after its parent, nor take it away. */
        if (ring->reader_pid == (uint64_t)getpid()) {
            rdmo_lock_(ring->file_, F_UNLCK);
        }
        munmap(ring->bytes_, ring->size_);
        rdmo_close_file_(ring->file_);
        ring->bytes_ = NULL;
    }
}

/*
 * Becomes the ring's one reader, just before the oldest record that has not been released.
 * Fails with RDMO_BUSY, RDMO_NOT_A_RING, RDMO_OTHER_VERSION, RDMO_DAMAGED or RDMO_SYSTEM.
 */
static inline rdmo_status rdmo_ring_open(rdmo_ring *ring, const char *path) {
    memset(ring, 0, sizeof *ring);
    ring->file_ = rdmo_map_(path, O_RDWR, &ring->bytes_, &ring->size_);
    rdmo_status status = ring->file_ < 0 ? RDMO_SYSTEM : rdmo_become_reader_(ring);
    if (status != RDMO_OK) {
        rdmo_ring_close(ring);
    }
    return status;
}

/* Finds the record after a position, or returns RDMO_TIMEOUT if there is none yet. */
static inline rdmo_status rdmo_record_after_(rdmo_ring *ring, uint64_t position, rdmo_record *record) {
    if (position == ring->tail_) {
        if (rdmo_load_tail_(ring) != RDMO_OK) {
            return RDMO_DAMAGED;
        }
        if (position == ring->tail_) {
            return RDMO_TIMEOUT;
        }
    }
    uint64_t offset = position % ring->capacity_;
    uint64_t frame = rdmo_load_(ring->bytes_, RDMO_DATA_ + offset);
    if (frame == RDMO_SKIP_) {
        position += ring->capacity_ - offset;
        offset = 0;
        frame = rdmo_load_(ring->bytes_, RDMO_DATA_);
    }
    uint64_t length = frame % (UINT64_C(1) << RDMO_LENGTH_BITS_);
    uint64_t endpoint = frame >> RDMO_LENGTH_BITS_;
    uint64_t record_bytes = RDMO_FRAME_BYTES_ + (length + 7) / 8 * 8;
    if (frame == RDMO_SKIP_ || endpoint == 0 || offset + record_bytes > ring->capacity_
        || position > ring->tail_ || record_bytes > ring->tail_ - position) {
        return RDMO_DAMAGED;
    }
    record->payload = ring->bytes_ + RDMO_DATA_ + offset + RDMO_FRAME_BYTES_;
    record->length = length;
    record->endpoint = endpoint;
    record->position = position + record_bytes;
    return RDMO_OK;
}

static inline int rdmo_is_dropped_(const rdmo_ring *ring) {
    return rdmo_load32_(ring->bytes_, RDMO_DROPPED_) != 0
           || rdmo_load_(ring->bytes_, RDMO_GENERATION_) != ring->generation;
}

static inline rdmo_status rdmo_poll_(rdmo_ring *ring, rdmo_record *record) {
    rdmo_status status = rdmo_record_after_(ring, ring->position, record);
    if (status == RDMO_TIMEOUT && rdmo_is_dropped_(ring)) {
        /* The last records may have come between the two looks. */
        status = rdmo_record_after_(ring, ring->position, record);
        status = status == RDMO_TIMEOUT ? RDMO_DROPPED : status;
    }
    if (status == RDMO_OK) {
        ring->position = record->position;
    }
    return status;
}

/*
 * Moves to the next record, sleeping up to the timeout for one. With a timeout of 0 it makes no system call.
 * Returns RDMO_TIMEOUT if none came, and early if a signal handler ends its sleep; RDMO_DROPPED after the last record
 * of a dropped ring; RDMO_DAMAGED or RDMO_SYSTEM. The record is then all zeros.
 */
static inline rdmo_status rdmo_ring_next(rdmo_ring *ring, rdmo_record *record, uint32_t timeout_ms) {
    memset(record, 0, sizeof *record);
    rdmo_status status = rdmo_poll_(ring, record);
    if (status != RDMO_TIMEOUT || timeout_ms == 0) {
        return status;
    }
    uint32_t *futex = (uint32_t *)(void *)(ring->bytes_ + RDMO_SIGNAL_);
    int64_t left_ns = (int64_t)timeout_ms * RDMO_MILLISECOND_;
    int64_t deadline_ns = rdmo_now_ns_() + left_ns;
    for (; status == RDMO_TIMEOUT && left_ns > 0; left_ns = deadline_ns - rdmo_now_ns_()) {
        /* Pairs with the worker's fence: either it sees this bit, or the next look sees its tail. */
        uint32_t word = __atomic_or_fetch(futex, (uint32_t)RDMO_SLEEPER_, __ATOMIC_SEQ_CST);
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
        status = rdmo_poll_(ring, record);
        if (status == RDMO_TIMEOUT) {
            struct timespec nap = rdmo_shorter_(left_ns, RDMO_LONGEST_SLEEP_NS_);
            long woken = syscall(SYS_futex, futex, (long)RDMO_FUTEX_WAIT_, (long)word, &nap);
            if (woken != 0 && errno != EAGAIN && errno != ETIMEDOUT) {
                return errno == EINTR ? RDMO_TIMEOUT : RDMO_SYSTEM;
            }
            /* Looking before the bit is set again spares the worker a needless wake-up call. */
            status = rdmo_poll_(ring, record);
        }
    }
    return status;
}

/*
 * Releases the record at that position and all before it. If the reader has not reached it, it goes on after it. A
 * position that is released already changes nothing. Fails with RDMO_NO_SUCH_RECORD or RDMO_DAMAGED, changing nothing.
 */
static inline rdmo_status rdmo_ring_release_to(rdmo_ring *ring, uint64_t position) {
    if (position <= ring->head_) {
        return RDMO_OK;
    }
    uint64_t reached = position >= ring->position ? ring->position : ring->head_;
    while (reached < position) {
        rdmo_record record;
        rdmo_status status = rdmo_record_after_(ring, reached, &record);
        if (status != RDMO_OK) {
            return status == RDMO_TIMEOUT ? RDMO_NO_SUCH_RECORD : status;
        }
        reached = record.position;
    }
    if (reached != position) {
        return RDMO_NO_SUCH_RECORD;
    }
    if (position > ring->position) {
        ring->position = position;
    }
    ring->head_ = position;
    /* Gives the bytes below it back to the worker, which acquires this before it writes there. */
    rdmo_store_(ring, RDMO_HEAD_, position);
    return RDMO_OK;
}

/* Releases the current record and all before it, so that their space can take new ones. */
static inline void rdmo_ring_release(rdmo_ring *ring) {
    rdmo_ring_release_to(ring, ring->position);
}

#endif
