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
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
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
    RDMO_SYSTEM, /* errno says which */
    RDMO_HELD,
    RDMO_RESTORED,
    RDMO_FORKED,
    RDMO_NEEDS_NAME,
    RDMO_NO_SUCH_READER,
    RDMO_BAD_NAME,
    RDMO_TOO_MANY_READERS,
    RDMO_DAMAGED_READER,
    RDMO_DAMAGED_TABLE
} rdmo_status;

enum { RDMO_MAX_READERS = 64, RDMO_MAX_NAME = 64, RDMO_PATH_BYTES_ = 4096 };

/* Where a new named reader starts. */
typedef enum rdmo_start { RDMO_AT_OLDEST, RDMO_AT_TAIL } rdmo_start;

/* A named reader, as rdmo_reader_list found it. */
typedef struct rdmo_reader {
    char name[RDMO_MAX_NAME + 1];
    uint64_t position;  /* up to which the reader has released records */
    uint64_t lag_bytes; /* from there to the tail */
    int is_attached;    /* whether a process has the reader open */
} rdmo_reader;

/* The state needed to notice that a mapped file no longer belongs to its region. */
typedef struct rdmo_watch_ {
    int64_t due_ns; /* when to look again */
    uint64_t device;
    uint64_t inode;
    int has_target; /* whether the link beside a chosen file led to a target when the file was opened */
    char path[RDMO_PATH_BYTES_];
} rdmo_watch_;

/* A region's mapped file. Any number of threads may read rows of it. */
typedef struct rdmo_region {
    const unsigned char *bytes;
    uint64_t size;

    rdmo_watch_ watch_;
} rdmo_region;

/* A record in place. Its payload starts at a multiple of 8, and never changes until the record is released. */
typedef struct rdmo_record {
    const unsigned char *payload;
    size_t length;
    uint64_t endpoint; /* the id of the endpoint that pushed the record */
    uint64_t position; /* where the record ends, in bytes since the ring was created */
} rdmo_record;

/* A reader of a ring, named or not. One thread uses it at a time. The caller may only read the public fields. */
typedef struct rdmo_ring {
    uint64_t generation; /* a stored position means something only in this generation */
    uint64_t position;   /* of the current record; at first, of the last record released, or 0 */
    uint64_t reader_pid; /* the process that has the lock: after RDMO_BUSY, the other reader, or 0 if unknown */

    unsigned char *bytes_;
    unsigned char *table_; /* NULL unless the ring has named readers */
    uint64_t size_;        /* of the file, when it was mapped */
    uint64_t capacity_;
    uint64_t slot_;         /* the offset of a named reader's slot, or 0 */
    uint64_t given_offset_; /* in the header, or in that slot */
    uint64_t head_;         /* up to which this reader has released records */
    uint64_t tail_; /* reloaded only when the reader reaches it, since the worker writes its cache line */
    uint64_t target_;
    uint64_t given_;
    uint64_t given_at_open_;
    void *lock_;            /* a mapping that holds the reader's lock, and that no child inherits */
    unsigned char *opener_; /* a page that is all zeros in a forked child */
    rdmo_watch_ watch_;
} rdmo_ring;

/* Offsets in a ring's file. */
enum {
    RDMO_VERSION_ = 8,
    RDMO_CAPACITY_ = 16,
    RDMO_GENERATION_ = 24,
    RDMO_DROPPED_ = 32,
    RDMO_HELD_ = 36,
    RDMO_PLAIN_READER_PID_ = 40,
    RDMO_TARGET_ = 48,
    RDMO_SIZE_ = 56,
    RDMO_TAIL_ = 64,
    RDMO_UNFORCED_BOOT_ = 80,
    RDMO_WRITTEN_INODE_ = 88,
    RDMO_WRITTEN_BIRTH_ = 96,
    RDMO_HEAD_ = 128,
    RDMO_GIVEN_ = 136,
    RDMO_READER_PID_ = 144,
    RDMO_SIGNAL_ = 192,
    RDMO_DATA_ = 256
};

/* Offsets in the table of named readers, and in each of its slots. */
enum {
    RDMO_IN_USE_ = 16,
    RDMO_PLACEMENTS_ = 24,
    RDMO_FIRST_SLOT_ = 128,
    RDMO_SLOT_POSITION_ = 0,
    RDMO_SLOT_GIVEN_ = 8,
    RDMO_SLOT_PID_ = 16,
    RDMO_SLOT_NAME_ = 64,
    RDMO_SLOT_BYTES_ = 128,
    RDMO_TABLE_BYTES_ = RDMO_FIRST_SLOT_ + RDMO_MAX_READERS * RDMO_SLOT_BYTES_,
    RDMO_TABLE_ALIGNMENT_ = 65536,
    RDMO_TABLE_ROOM_ = RDMO_TABLE_ALIGNMENT_ + RDMO_TABLE_BYTES_ /* mapped beyond the file, which may gain a table */
};

enum {
    RDMO_NAMED_ = 5,     /* the low bits of the head while the ring has named readers */
    RDMO_TO_OLDEST_ = 1, /* the position of a new reader, until it is placed */
    RDMO_TO_TAIL_ = 3,
    RDMO_SMALLEST_RING_ = 512,
    RDMO_FRAME_BYTES_ = 8,
    RDMO_LENGTH_BITS_ = 24,
    RDMO_SLEEPER_ = 1,
    RDMO_FUTEX_WAIT_ = 0,
    RDMO_FUTEX_WAKE_ = 1,
    RDMO_READER_LOCK_ = 0,
    RDMO_WRITER_LOCK_ = 2,
    RDMO_TABLE_LOCK_ = 3,
    RDMO_FIRST_SLOT_LOCK_ = 64,
    RDMO_TABLE_PATIENCE_MS_ = 10000,
    RDMO_F_OFD_GETLK_ = 36, /* glibc names these only under _GNU_SOURCE, which would change the includer's functions */
    RDMO_F_OFD_SETLK_ = 37,
    RDMO_MADV_WIPEONFORK_ = 18,
    RDMO_AT_EMPTY_PATH_ = 0x1000,
    RDMO_STATX_BTIME_ = 0x800,
    RDMO_MILLISECOND_ = 1000000,
    RDMO_LONGEST_SLEEP_NS_ = 100 * RDMO_MILLISECOND_, /* a worker can die between moving the tail and signalling */
    RDMO_RING_WATCH_NS_ = 100 * RDMO_MILLISECOND_,
    RDMO_ROW_WATCH_NS_ = 100000, /* a drop takes at least this long to return */
    RDMO_ROW_SPIN_NS_ = 50000,
    RDMO_LONGEST_ROW_NAP_NS_ = 20 * RDMO_MILLISECOND_
};

#define RDMO_SKIP_ UINT64_MAX
#define RDMO_VERSION_2_ UINT64_C(0x200000002) /* the version is there twice */
#define RDMO_TABLE_START_ "RDMONAME\1\0\0\0\0\0\0" /* with its terminator, 16 bytes */

/* Describes a status. For RDMO_SYSTEM, call this function before anything changes errno. */
static inline const char *rdmo_explain(rdmo_status status) {
    switch (status) {
    case RDMO_OK: return "done";
    case RDMO_TIMEOUT: return "timed out";
    case RDMO_DROPPED: return "the region has been dropped, or its file was removed, moved or replaced";
    case RDMO_BUSY: return "that named reader is in use, or the ring already has a reader";
    case RDMO_NOT_A_RING: return "the file is damaged, or is not an rdmo ring";
    case RDMO_OTHER_VERSION:
        return "the ring has another version of the format, and this rdmo.h reads versions 1 and 2";
    case RDMO_DAMAGED: return "the ring is damaged: drop it, and make it again";
    case RDMO_NO_SUCH_RECORD: return "the ring has no record at that position";
    case RDMO_OUT_OF_BOUNDS: return "the guard or the row is not inside its region";
    case RDMO_MISALIGNED: return "the guard's offset is not a multiple of 8";
    case RDMO_SYSTEM: return strerror(errno);
    case RDMO_HELD:
        return "the ring is held, since it may have lost writes, as at power loss or in a copy of a busy directory: "
               "see rdmo status, check the ring, then run rdmo resume";
    case RDMO_RESTORED:
        return "no reader of the ring was given that position, so the ring was restored from a backup, lost writes or "
               "was made again: forget the stored position, and read on from the oldest record, which may be one that "
               "was handled before";
    case RDMO_FORKED: return "the ring was opened by the parent of this process: open it after the fork";
    case RDMO_NEEDS_NAME: return "the ring has named readers: read as one of them, or drop them all";
    case RDMO_NO_SUCH_READER: return "the ring has no reader of that name";
    case RDMO_BAD_NAME:
        return "a reader's name has 1 to 64 characters from A-Z a-z 0-9 . _ - and starts with neither . nor -";
    case RDMO_TOO_MANY_READERS: return "the ring already has 64 named readers, which is the limit: drop one first";
    case RDMO_DAMAGED_READER:
        return "the reader's position is damaged: if that remains once a worker runs, drop the reader, and create it "
               "again";
    case RDMO_DAMAGED_TABLE:
        return "the ring has lost its table of named readers, or the table is damaged: drop a reader of any name, "
               "which clears the table and keeps the records, and create each reader again";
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

/* Opening a named pipe by mistake must not hang. */
static inline int rdmo_open_(const char *path, int access) {
    return open(path, access | O_CLOEXEC | O_NONBLOCK);
}

static inline int rdmo_is_missing_(void) {
    return errno == ENOENT || errno == ENOTDIR;
}

/*
 * Reads the link .NAME.rdmo, which rdmo keeps beside a file that the user chose. Returns 1 if the link leads to a
 * target, -1 if the region or its target is gone, and 0 if unknown.
 */
static inline int rdmo_follow_link_(const char *path) {
    char link[RDMO_PATH_BYTES_ + sizeof "..rdmo"];
    const char *name = strrchr(path, '/') + 1;
    size_t folder_bytes = (size_t)(name - path);
    memcpy(link, path, folder_bytes);
    link[folder_bytes] = '.';
    memcpy(stpcpy(link + folder_bytes + 1, name), ".rdmo", sizeof ".rdmo");

    char text[RDMO_PATH_BYTES_];
    ssize_t length = readlink(link, text, sizeof text - 1);
    if (length < 0) {
        return 0;
    }
    text[length] = '\0';
    struct stat about;
    if (strcmp(text, "dropped") == 0) {
        return -1;
    }
    if (stat(text, &about) == 0 || !rdmo_is_missing_()) {
        return 1;
    }
    /* The link reads DIR/targets/TARGET/ID. If DIR/targets is visible, the target was removed or restored over. */
    for (int level = 0; level < 2; level++) {
        char *slash = strrchr(text, '/');
        *(slash == NULL ? text : slash) = '\0';
    }
    return stat(text, &about) == 0 ? -1 : 0;
}

/* Whether the file no longer belongs to its region. Asks the kernel at most once per interval. */
static inline int rdmo_is_gone_(const rdmo_watch_ *watch, int64_t interval_ns) {
    int64_t *due_ns = (int64_t *)(uintptr_t)&watch->due_ns;
    int64_t now_ns = rdmo_now_ns_();
    if (now_ns < __atomic_load_n(due_ns, __ATOMIC_RELAXED)) {
        return 0;
    }
    struct stat about;
    int found = stat(watch->path, &about) == 0;
    /* A process that has lost permission to stat cannot tell. A bind mount keeps a deleted file's path. */
    if (!found ? rdmo_is_missing_()
               : about.st_dev != watch->device || about.st_ino != watch->inode || about.st_nlink == 0
                     || rdmo_follow_link_(watch->path) < watch->has_target) {
        return 1;
    }
    __atomic_store_n(due_ns, now_ns + interval_ns, __ATOMIC_RELAXED);
    return 0;
}

/* Maps a whole file and spare bytes beyond it, and starts to watch it. Fails with RDMO_SYSTEM. */
static inline rdmo_status rdmo_map_(const char *path, int access, size_t spare_bytes, unsigned char **bytes,
                                    uint64_t *size, rdmo_watch_ *watch) {
    int file = realpath(path, watch->path) == NULL ? -1 : rdmo_open_(watch->path, access);
    if (file < 0) {
        return RDMO_SYSTEM;
    }
    struct stat about;
    int protection = access == O_RDWR ? PROT_READ | PROT_WRITE : PROT_READ;
    void *mapped = fstat(file, &about) == 0
                       ? mmap(NULL, (size_t)about.st_size + spare_bytes, protection, MAP_SHARED, file, 0)
                       : MAP_FAILED;
    rdmo_close_file_(file);
    if (mapped == MAP_FAILED) {
        return RDMO_SYSTEM;
    }
    *bytes = (unsigned char *)mapped;
    *size = (uint64_t)about.st_size;
    watch->due_ns = 0;
    watch->device = about.st_dev;
    watch->inode = about.st_ino;
    watch->has_target = rdmo_follow_link_(watch->path) > 0;
    return RDMO_OK;
}

static inline struct flock rdmo_write_lock_(off_t byte) {
    struct flock lock;
    memset(&lock, 0, sizeof lock);
    lock.l_type = F_WRLCK;
    lock.l_whence = SEEK_SET;
    lock.l_start = byte;
    lock.l_len = 1;
    return lock;
}

/* Takes that many locks. Fails with RDMO_BUSY or RDMO_SYSTEM. */
static inline rdmo_status rdmo_try_lock_(int file, off_t first, off_t count) {
    struct flock lock = rdmo_write_lock_(first);
    lock.l_len = count;
    if (fcntl(file, RDMO_F_OFD_SETLK_, &lock) == 0) {
        return RDMO_OK;
    }
    return errno == EAGAIN || errno == EACCES ? RDMO_BUSY : RDMO_SYSTEM;
}

/* A count of 0 means every lock from the first on. */
static inline void rdmo_unlock_(int file, off_t first, off_t count) {
    int cause = errno;
    struct flock lock = rdmo_write_lock_(first);
    lock.l_type = F_UNLCK;
    lock.l_len = count;
    fcntl(file, RDMO_F_OFD_SETLK_, &lock);
    errno = cause;
}

static inline int rdmo_is_locked_(int file, off_t byte) {
    struct flock lock = rdmo_write_lock_(byte);
    return fcntl(file, RDMO_F_OFD_GETLK_, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* The two halves of the kernel's boot id, XORed, with the low bit set. Returns 0 if the id cannot be read. */
static inline uint64_t rdmo_boot_(void) {
    char text[36];
    int file = rdmo_open_("/proc/sys/kernel/random/boot_id", O_RDONLY);
    if (file < 0) {
        return 0;
    }
    ssize_t length = read(file, text, sizeof text);
    close(file);
    uint64_t halves[2] = {0, 0};
    for (int i = 0, digits = 0; i < length && digits < 32; i++) {
        if (text[i] != '-') {
            uint64_t *half = &halves[digits++ / 16];
            *half = *half << 4 | (uint64_t)(text[i] <= '9' ? text[i] - '0' : text[i] - 'a' + 10);
        }
    }
    return (halves[0] ^ halves[1]) | 1;
}

/* When an open file was created, in nanoseconds, or 0 if that is not known. Older C libraries lack struct statx. */
static inline uint64_t rdmo_birth_(int file) {
    struct {
        uint32_t mask, before[19];
        uint64_t seconds;
        uint32_t nanoseconds, after[41];
    } about;
    memset(&about, 0, sizeof about);
    int is_known = syscall(SYS_statx, file, "", RDMO_AT_EMPTY_PATH_, RDMO_STATX_BTIME_, &about) == 0
                   && (about.mask & RDMO_STATX_BTIME_) != 0;
    return is_known ? about.seconds * 1000000000 + about.nanoseconds : 0;
}

static inline int rdmo_has_foreign_stamp_(const rdmo_ring *ring, int file) {
    uint64_t boot = rdmo_load_(ring->bytes_, RDMO_UNFORCED_BOOT_);
    uint64_t inode = rdmo_load_(ring->bytes_, RDMO_WRITTEN_INODE_);
    uint64_t birth = rdmo_load_(ring->bytes_, RDMO_WRITTEN_BIRTH_);
    uint64_t own_birth = rdmo_birth_(file);
    int is_own_file = inode == ring->watch_.inode && (birth == own_birth || birth == 0 || own_birth == 0);
    return (inode != 0 && !is_own_file) || (boot != 0 && boot != rdmo_boot_());
}

/* Whether the ring was being written in another boot or another file. A live writer's lock overrules the stamp. */
static inline int rdmo_may_be_torn_(const rdmo_ring *ring, int file) {
    if (!rdmo_has_foreign_stamp_(ring, file) || rdmo_is_locked_(file, RDMO_WRITER_LOCK_)) {
        return 0;
    }
    /* A container can look like another boot. Check again: the worker may have just stopped cleanly. */
    return rdmo_has_foreign_stamp_(ring, file);
}

static inline uint64_t rdmo_head_(const rdmo_ring *ring) {
    uint64_t word = rdmo_load_(ring->bytes_, RDMO_HEAD_);
    return word % 8 == RDMO_NAMED_ ? word - RDMO_NAMED_ : word;
}

static inline int rdmo_is_head_marked_(const rdmo_ring *ring) {
    return rdmo_load_(ring->bytes_, RDMO_HEAD_) % 8 == RDMO_NAMED_;
}

static inline int rdmo_may_have_table_(const rdmo_ring *ring) {
    return rdmo_load32_(ring->bytes_, RDMO_VERSION_) == 2;
}

static inline uint64_t rdmo_table_offset_(const rdmo_ring *ring) {
    uint64_t size = rdmo_load_(ring->bytes_, RDMO_SIZE_);
    return (size + RDMO_TABLE_ALIGNMENT_ - 1) / RDMO_TABLE_ALIGNMENT_ * RDMO_TABLE_ALIGNMENT_;
}

/* The offset in the ring's file of a word of the table. */
static inline uint64_t rdmo_in_table_(const rdmo_ring *ring, uint64_t offset) {
    return (uint64_t)(ring->table_ - ring->bytes_) + offset;
}

/* The offset in the ring's file of a slot of the table. */
static inline uint64_t rdmo_slot_(const rdmo_ring *ring, int slot) {
    return rdmo_in_table_(ring, RDMO_FIRST_SLOT_ + (uint64_t)slot * RDMO_SLOT_BYTES_);
}

static inline const char *rdmo_name_(const rdmo_ring *ring, int slot) {
    return (const char *)ring->bytes_ + rdmo_slot_(ring, slot) + RDMO_SLOT_NAME_;
}

/* A bit for each slot that is in use. */
static inline uint64_t rdmo_slots_(const rdmo_ring *ring) {
    return ring->table_ == NULL ? 0 : rdmo_load_(ring->table_, RDMO_IN_USE_);
}

/* The slot of the reader with that name, or -1. */
static inline int rdmo_find_(const rdmo_ring *ring, const char *name) {
    for (uint64_t left = rdmo_slots_(ring); left != 0; left &= left - 1) {
        if (strncmp(rdmo_name_(ring, __builtin_ctzll(left)), name, RDMO_MAX_NAME) == 0) {
            return __builtin_ctzll(left);
        }
    }
    return -1;
}

static inline int rdmo_is_name_(const char *name, size_t length) {
    for (size_t i = 0; i < length; i++) {
        char c = name[i];
        int is_word = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
        if (!is_word && (i == 0 || (c != '.' && c != '-'))) {
            return 0;
        }
    }
    return length >= 1 && length <= RDMO_MAX_NAME;
}

/* The lowest position in those slots, or UINT64_MAX if there are none. A new or damaged position counts as 0. */
static inline uint64_t rdmo_lowest_(const rdmo_ring *ring, uint64_t slots) {
    uint64_t lowest = UINT64_MAX;
    for (; slots != 0; slots &= slots - 1) {
        uint64_t position = rdmo_load_(ring->bytes_, rdmo_slot_(ring, __builtin_ctzll(slots)) + RDMO_SLOT_POSITION_);
        position = position % 8 == 0 && position <= INT64_MAX ? position : 0;
        lowest = position < lowest ? position : lowest;
    }
    return lowest;
}

/* Raises the head to the named readers' lowest position, unless that is beyond the limit. */
static inline void rdmo_reclaim_(rdmo_ring *ring, uint64_t limit) {
    uint64_t *head = (uint64_t *)(void *)(ring->bytes_ + RDMO_HEAD_);
    /* Of two readers that release at once, at least one must see the other's position. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    for (;;) {
        uint64_t placements = rdmo_load_(ring->table_, RDMO_PLACEMENTS_);
        uint64_t lowest = rdmo_lowest_(ring, rdmo_slots_(ring));
        uint64_t word = __atomic_load_n(head, __ATOMIC_ACQUIRE);
        if (lowest <= word || lowest > limit) {
            return;
        }
        /* Returns the bytes below the head to the worker, which acquires the head before it writes there. */
        if (placements == rdmo_load_(ring->table_, RDMO_PLACEMENTS_)
            && __atomic_compare_exchange_n(head, &word, lowest | RDMO_NAMED_, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
            return;
        }
    }
}

static inline int rdmo_force_table_(const rdmo_ring *ring) {
    return msync(ring->table_, RDMO_TABLE_BYTES_, MS_SYNC) == 0;
}

/* Stores a word of the header, and returns whether it has reached the disk. */
static inline int rdmo_store_forced_(rdmo_ring *ring, uint64_t offset, uint64_t value) {
    rdmo_store_(ring, offset, value);
    return msync(ring->bytes_, RDMO_DATA_, MS_SYNC) == 0;
}

static inline rdmo_status rdmo_remove_table_(rdmo_ring *ring, int file) {
    ring->table_ = NULL;
    int is_done = (!rdmo_is_head_marked_(ring) || rdmo_store_forced_(ring, RDMO_HEAD_, rdmo_head_(ring)))
                  && ftruncate(file, (off_t)rdmo_load_(ring->bytes_, RDMO_SIZE_)) == 0 && fsync(file) == 0
                  && rdmo_store_forced_(ring, RDMO_VERSION_, 1);
    return is_done ? RDMO_OK : RDMO_SYSTEM;
}

/* Places new readers and reclaims space, or removes a table that has no readers. Needs the table's lock. */
static inline rdmo_status rdmo_settle_(rdmo_ring *ring, int file) {
    uint64_t slots = rdmo_slots_(ring);
    if (slots == 0) {
        return rdmo_remove_table_(ring, file);
    }
    for (uint64_t left = slots; left != 0; left &= left - 1) {
        int slot = __builtin_ctzll(left);
        uint64_t wanted = rdmo_load_(ring->bytes_, rdmo_slot_(ring, slot) + RDMO_SLOT_POSITION_);
        if (wanted == RDMO_TO_OLDEST_ || wanted == RDMO_TO_TAIL_) {
            /* A reader that has not seen the new slot can raise the head at most to the others' lowest position. */
            __atomic_add_fetch((uint64_t *)(void *)(ring->table_ + RDMO_PLACEMENTS_), 1, __ATOMIC_SEQ_CST);
            __atomic_thread_fence(__ATOMIC_SEQ_CST);
            uint64_t lowest = rdmo_lowest_(ring, slots & ~(UINT64_C(1) << slot));
            uint64_t head = rdmo_head_(ring);
            uint64_t tail = rdmo_load_(ring->bytes_, RDMO_TAIL_);
            uint64_t oldest = lowest > head && lowest <= tail ? lowest : head;
            rdmo_store_(ring, rdmo_slot_(ring, slot) + RDMO_SLOT_POSITION_, wanted == RDMO_TO_TAIL_ ? tail : oldest);
            if (!rdmo_force_table_(ring)) {
                return RDMO_SYSTEM;
            }
        }
    }
    rdmo_reclaim_(ring, rdmo_load_(ring->bytes_, RDMO_TAIL_));
    return RDMO_OK;
}

/* Finds the table, and finishes or undoes what a process that died with the table's lock has left. */
static inline rdmo_status rdmo_recover_table_(rdmo_ring *ring, int file) {
    uint64_t offset = rdmo_table_offset_(ring);
    int is_sound = offset + RDMO_TABLE_BYTES_ <= ring->size_
                   && memcmp(ring->bytes_ + offset, RDMO_TABLE_START_, sizeof RDMO_TABLE_START_) == 0;
    ring->table_ = is_sound ? ring->bytes_ + offset : NULL;
    for (uint64_t left = rdmo_slots_(ring); left != 0; left &= left - 1) {
        const char *name = rdmo_name_(ring, __builtin_ctzll(left));
        is_sound &= rdmo_is_name_(name, strnlen(name, RDMO_MAX_NAME));
    }
    ring->table_ = is_sound ? ring->table_ : NULL;
    return !is_sound && rdmo_is_head_marked_(ring) ? RDMO_DAMAGED_TABLE : rdmo_settle_(ring, file);
}

static inline rdmo_status rdmo_check_header_(rdmo_ring *ring) {
    if (ring->size_ < RDMO_SMALLEST_RING_ || memcmp(ring->bytes_, "RDMORING", 8) != 0) {
        return RDMO_NOT_A_RING;
    }
    if (rdmo_load32_(ring->bytes_, RDMO_VERSION_) != 1 && !rdmo_may_have_table_(ring)) {
        return RDMO_OTHER_VERSION;
    }
    uint64_t size = rdmo_may_have_table_(ring) ? rdmo_load_(ring->bytes_, RDMO_SIZE_) : ring->size_;
    ring->capacity_ = (size - RDMO_DATA_) / 16 * 16;
    int is_sound = size >= RDMO_SMALLEST_RING_ && size <= ring->size_
                   && rdmo_load_(ring->bytes_, RDMO_CAPACITY_) == ring->capacity_;
    return is_sound ? RDMO_OK : RDMO_DAMAGED;
}

/*
 * Opens a ring's file, waits for the lock under which readers are opened, created and dropped, and maps the ring. The
 * caller closes the ring, and the file unless that is negative, whatever the status.
 */
static inline rdmo_status rdmo_begin_edit_(rdmo_ring *ring, const char *path, const char *name, int *file) {
    memset(ring, 0, sizeof *ring);
    *file = -1;
    if (name != NULL && !rdmo_is_name_(name, strlen(name))) {
        return RDMO_BAD_NAME;
    }
    *file = rdmo_open_(path, O_RDWR);
    rdmo_status status = *file < 0 ? RDMO_SYSTEM : rdmo_try_lock_(*file, RDMO_TABLE_LOCK_, 1);
    for (int waited_ms = 0; status == RDMO_BUSY && waited_ms < RDMO_TABLE_PATIENCE_MS_; waited_ms++) {
        struct timespec nap = {0, RDMO_MILLISECOND_};
        nanosleep(&nap, NULL);
        status = rdmo_try_lock_(*file, RDMO_TABLE_LOCK_, 1);
    }
    if (status == RDMO_OK) {
        status = rdmo_map_(path, O_RDWR, RDMO_TABLE_ROOM_, &ring->bytes_, &ring->size_, &ring->watch_);
    }
    struct stat about;
    if (status != RDMO_OK || fstat(*file, &about) != 0) {
        return status != RDMO_OK ? status : RDMO_SYSTEM;
    }
    if (about.st_dev != ring->watch_.device || about.st_ino != ring->watch_.inode) {
        return RDMO_DROPPED;
    }
    status = rdmo_check_header_(ring);
    return status == RDMO_OK && rdmo_may_have_table_(ring) ? rdmo_recover_table_(ring, *file) : status;
}

/* The process that has the reader's lock, or 0 if that process is not visible from here. */
static inline uint64_t rdmo_holder_(const rdmo_ring *ring) {
    uint64_t pid = rdmo_load_(ring->bytes_, RDMO_PLAIN_READER_PID_);
    pid = pid != 0 ? pid : rdmo_load_(ring->bytes_, RDMO_READER_PID_);
    pid = ring->slot_ != 0 ? rdmo_load_(ring->bytes_, ring->slot_ + RDMO_SLOT_PID_) : pid;
    return pid != 0 && pid <= INT32_MAX && (kill((pid_t)pid, 0) == 0 || errno == EPERM) ? pid : 0;
}

/* A lock lasts as long as any descriptor or mapping of its open file. Only a mapping can be withheld on fork. */
static inline rdmo_status rdmo_lock_(rdmo_ring *ring, int file, off_t byte) {
    rdmo_status status = rdmo_try_lock_(file, byte, 1);
    if (status != RDMO_OK) {
        ring->reader_pid = status == RDMO_BUSY ? rdmo_holder_(ring) : 0;
        return status;
    }
    ring->reader_pid = (uint64_t)getpid();
    void *lock = mmap(NULL, 1, PROT_NONE, MAP_SHARED, file, 0);
    if (lock == MAP_FAILED) {
        return RDMO_SYSTEM;
    }
    ring->lock_ = lock;
    void *opener = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (opener == MAP_FAILED) {
        return RDMO_SYSTEM;
    }
    ring->opener_ = (unsigned char *)opener;
    *ring->opener_ = madvise(opener, 1, RDMO_MADV_WIPEONFORK_) == 0;
    return madvise(lock, 1, MADV_DONTFORK) == 0 ? RDMO_OK : RDMO_SYSTEM;
}

/* The wipe-on-fork page saves the process that opened the ring a call of getpid. */
static inline int rdmo_is_forked_(const rdmo_ring *ring) {
    return (ring->opener_ == NULL || *ring->opener_ == 0) && ring->reader_pid != (uint64_t)getpid();
}

/* Loads the tail with acquire order, which makes the records below it visible, and validates the header. */
static inline rdmo_status rdmo_load_tail_(rdmo_ring *ring) {
    uint64_t tail = rdmo_load_(ring->bytes_, RDMO_TAIL_);
    uint64_t target = rdmo_load_(ring->bytes_, RDMO_TARGET_);
    if (ring->target_ != 0 && target != 0 && target != ring->target_) {
        return RDMO_DROPPED;
    }
    ring->target_ = target;
    if (rdmo_load32_(ring->bytes_, RDMO_HELD_) != 0) {
        return RDMO_HELD;
    }
    if (rdmo_load_(ring->bytes_, ring->given_offset_) < ring->given_) {
        return RDMO_RESTORED;
    }
    if (tail > INT64_MAX || tail < ring->tail_ || tail - ring->head_ > ring->capacity_ || (tail | ring->head_) % 8) {
        return RDMO_DAMAGED;
    }
    ring->tail_ = tail;
    return RDMO_OK;
}

/* Records in the file that the caller may now store any position up to the tail. */
static inline rdmo_status rdmo_give_(rdmo_ring *ring) {
    rdmo_store_(ring, ring->given_offset_, ring->tail_);
    /* If the records would survive power loss, this word must too, or the loss would look like a restore. */
    if (rdmo_load_(ring->bytes_, RDMO_UNFORCED_BOOT_) == 0
        && !(ring->slot_ != 0 ? rdmo_force_table_(ring) : msync(ring->bytes_, RDMO_DATA_, MS_SYNC) == 0)) {
        return RDMO_SYSTEM;
    }
    ring->given_ = ring->tail_;
    return RDMO_OK;
}

/* Where a named reader goes on. After power loss the head may be newer than the table, and then the head counts. */
static inline uint64_t rdmo_position_(const rdmo_ring *ring, uint64_t slot_offset) {
    uint64_t head = rdmo_head_(ring);
    uint64_t stored = rdmo_load_(ring->bytes_, slot_offset + RDMO_SLOT_POSITION_);
    return stored % 8 == 0 && stored < head ? head : stored;
}

static inline rdmo_status rdmo_become_reader_(rdmo_ring *ring, int file, const char *name) {
    int slot = name == NULL ? -1 : rdmo_find_(ring, name);
    if (rdmo_may_be_torn_(ring, file)) {
        return RDMO_HELD;
    }
    if (slot < 0 && (name != NULL || ring->table_ != NULL)) {
        return name != NULL ? RDMO_NO_SUCH_READER : RDMO_NEEDS_NAME;
    }
    ring->slot_ = slot < 0 ? 0 : rdmo_slot_(ring, slot);
    rdmo_status status = rdmo_lock_(ring, file, slot < 0 ? RDMO_READER_LOCK_ : RDMO_FIRST_SLOT_LOCK_ + slot);
    if (status != RDMO_OK) {
        return status;
    }
    ring->generation = rdmo_load_(ring->bytes_, RDMO_GENERATION_);
    if (slot < 0) {
        rdmo_store_(ring, RDMO_READER_PID_, ring->reader_pid);
        ring->given_offset_ = RDMO_GIVEN_;
        ring->head_ = rdmo_load_(ring->bytes_, RDMO_HEAD_);
    } else {
        rdmo_store_(ring, ring->slot_ + RDMO_SLOT_PID_, ring->reader_pid);
        ring->given_offset_ = ring->slot_ + RDMO_SLOT_GIVEN_;
        ring->head_ = rdmo_position_(ring, ring->slot_);
    }
    ring->position = ring->tail_ = ring->head_;
    status = rdmo_load_tail_(ring);
    if (status == RDMO_OK && slot < 0 && rdmo_load_(ring->bytes_, RDMO_PLAIN_READER_PID_) != 0) {
        /* The last reader did not record which positions it was given. */
        status = rdmo_give_(ring);
        rdmo_store_(ring, RDMO_PLAIN_READER_PID_, 0);
    }
    ring->given_ = ring->given_at_open_ = rdmo_load_(ring->bytes_, ring->given_offset_);
    return status == RDMO_DAMAGED && slot >= 0 ? RDMO_DAMAGED_READER : status;
}

/*
 * Unmaps the ring, and lets another reader open it. Unreleased records stay. Safe after a failed open or another close.
 * In a forked child, only unmaps.
 */
static inline void rdmo_ring_close(rdmo_ring *ring) {
    if (ring->lock_ != NULL && !rdmo_is_forked_(ring)) {
        if (ring->given_ > ring->given_at_open_ && rdmo_load_(ring->bytes_, ring->given_offset_) == ring->given_) {
            /* The reader stopped short of the tail that it recorded as given. */
            uint64_t given = ring->position > ring->given_at_open_ ? ring->position : ring->given_at_open_;
            rdmo_store_(ring, ring->given_offset_, given);
        }
        munmap(ring->lock_, 1);
    }
    if (ring->opener_ != NULL) {
        munmap(ring->opener_, 1);
    }
    if (ring->bytes_ != NULL) {
        munmap(ring->bytes_, ring->size_ + RDMO_TABLE_ROOM_);
    }
    ring->lock_ = ring->opener_ = ring->table_ = ring->bytes_ = NULL;
}

static inline rdmo_status rdmo_open_reader_(rdmo_ring *ring, const char *path, const char *name) {
    int file;
    rdmo_status status = rdmo_begin_edit_(ring, path, name, &file);
    if (status == RDMO_OK) {
        status = rdmo_become_reader_(ring, file, name);
    }
    if (status != RDMO_OK) {
        rdmo_ring_close(ring);
    }
    if (file >= 0) {
        rdmo_unlock_(file, RDMO_TABLE_LOCK_, 1);
        rdmo_close_file_(file);
    }
    return status;
}

/*
 * Becomes the ring's one reader, just before the oldest record that has not been released. A forked child cannot read.
 * Fails with RDMO_NEEDS_NAME if the ring has named readers, and with RDMO_BUSY, RDMO_HELD, RDMO_DROPPED,
 * RDMO_NOT_A_RING, RDMO_OTHER_VERSION, RDMO_DAMAGED, RDMO_DAMAGED_TABLE or RDMO_SYSTEM.
 */
static inline rdmo_status rdmo_ring_open(rdmo_ring *ring, const char *path) {
    return rdmo_open_reader_(ring, path, NULL);
}

/*
 * Becomes that named reader, just before the oldest record that it has not released. Fails as rdmo_ring_open does, or
 * with RDMO_NO_SUCH_READER, RDMO_BAD_NAME or RDMO_DAMAGED_READER.
 */
static inline rdmo_status rdmo_ring_open_named(rdmo_ring *ring, const char *path, const char *name) {
    return rdmo_open_reader_(ring, path, name == NULL ? "" : name);
}

static inline rdmo_status rdmo_end_edit_(rdmo_ring *ring, int file, rdmo_status status) {
    rdmo_ring_close(ring);
    if (file >= 0) {
        rdmo_unlock_(file, 0, 0);
        rdmo_close_file_(file);
    }
    return status;
}

static inline rdmo_status rdmo_add_table_(rdmo_ring *ring, int file) {
    /* With this lock no unnamed reader is attached, and any that comes later finds the marked head. */
    rdmo_status status = rdmo_try_lock_(file, RDMO_READER_LOCK_, 1);
    uint64_t head = rdmo_head_(ring);
    uint64_t tail = rdmo_load_(ring->bytes_, RDMO_TAIL_);
    if (status != RDMO_OK || tail > INT64_MAX || tail < head || tail - head > ring->capacity_ || (tail | head) % 8) {
        return status != RDMO_OK ? status : RDMO_DAMAGED;
    }
    if (rdmo_load_(ring->bytes_, RDMO_PLAIN_READER_PID_) != 0) {
        /* The last reader did not record which positions it was given. */
        rdmo_store_(ring, RDMO_GIVEN_, tail);
        rdmo_store_(ring, RDMO_PLAIN_READER_PID_, 0);
    }
    struct stat about;
    if (fstat(file, &about) != 0) {
        return RDMO_SYSTEM;
    }
    rdmo_store_(ring, RDMO_SIZE_, (uint64_t)about.st_size);
    unsigned char table[RDMO_TABLE_BYTES_] = RDMO_TABLE_START_;
    errno = ENOSPC; /* the cause of a short write */
    if (!rdmo_store_forced_(ring, RDMO_VERSION_, RDMO_VERSION_2_)
        || pwrite(file, table, sizeof table, (off_t)rdmo_table_offset_(ring)) != (ssize_t)sizeof table
        || fsync(file) != 0 || !rdmo_store_forced_(ring, RDMO_HEAD_, head | RDMO_NAMED_)) {
        int cause = errno;
        rdmo_remove_table_(ring, file);
        errno = cause;
        return RDMO_SYSTEM;
    }
    ring->table_ = ring->bytes_ + rdmo_table_offset_(ring);
    return RDMO_OK;
}

static inline rdmo_status rdmo_add_reader_(rdmo_ring *ring, int file, const char *name, rdmo_start start) {
    rdmo_status status = ring->table_ == NULL ? rdmo_add_table_(ring, file) : RDMO_OK;
    uint64_t slots = rdmo_slots_(ring);
    if (status != RDMO_OK || slots == UINT64_MAX) {
        return status != RDMO_OK ? status : RDMO_TOO_MANY_READERS;
    }
    int vacant = __builtin_ctzll(~slots);
    uint64_t slot = rdmo_slot_(ring, vacant);
    memset(ring->bytes_ + slot + RDMO_SLOT_NAME_, 0, RDMO_MAX_NAME);
    memcpy(ring->bytes_ + slot + RDMO_SLOT_NAME_, name, strnlen(name, RDMO_MAX_NAME));
    rdmo_store_(ring, slot + RDMO_SLOT_POSITION_, start == RDMO_AT_TAIL ? RDMO_TO_TAIL_ : RDMO_TO_OLDEST_);
    rdmo_store_(ring, slot + RDMO_SLOT_GIVEN_, rdmo_load_(ring->bytes_, RDMO_GIVEN_));
    rdmo_store_(ring, slot + RDMO_SLOT_PID_, 0);
    if (!rdmo_force_table_(ring)) {
        return RDMO_SYSTEM;
    }
    rdmo_store_(ring, rdmo_in_table_(ring, RDMO_IN_USE_), slots | UINT64_C(1) << vacant);
    return rdmo_settle_(ring, file);
}

/*
 * Creates a named reader. A reader that exists keeps its position, which is no failure. Fails with RDMO_BUSY if a
 * reader with no name has the ring open, with RDMO_TOO_MANY_READERS or RDMO_BAD_NAME, or as rdmo_ring_open does.
 */
static inline rdmo_status rdmo_reader_create(const char *path, const char *name, rdmo_start start) {
    rdmo_ring ring;
    int file;
    name = name == NULL ? "" : name;
    rdmo_status status = rdmo_begin_edit_(&ring, path, name, &file);
    if (status == RDMO_OK && rdmo_find_(&ring, name) < 0) {
        status = rdmo_add_reader_(&ring, file, name, start);
    }
    return rdmo_end_edit_(&ring, file, status);
}

/* Fills the array with the named readers, by name, and stores their number. Fails as rdmo_ring_open does. */
static inline rdmo_status rdmo_reader_list(const char *path, rdmo_reader readers[RDMO_MAX_READERS], size_t *count) {
    rdmo_ring ring;
    int file;
    rdmo_status status = rdmo_begin_edit_(&ring, path, NULL, &file);
    *count = 0;
    for (uint64_t left = status == RDMO_OK ? rdmo_slots_(&ring) : 0; left != 0; left &= left - 1) {
        int slot = __builtin_ctzll(left);
        rdmo_reader reader;
        memset(&reader, 0, sizeof reader);
        memcpy(reader.name, rdmo_name_(&ring, slot), RDMO_MAX_NAME);
        uint64_t position = rdmo_position_(&ring, rdmo_slot_(&ring, slot));
        uint64_t tail = rdmo_load_(ring.bytes_, RDMO_TAIL_);
        /* A damaged position stops the head, so its reader counts as the slowest. */
        reader.position = position % 8 == 0 && position <= tail ? position : rdmo_head_(&ring);
        reader.lag_bytes = tail > reader.position ? tail - reader.position : 0;
        reader.is_attached = rdmo_is_locked_(file, RDMO_FIRST_SLOT_LOCK_ + slot);
        size_t place = (*count)++;
        for (; place > 0 && strcmp(readers[place - 1].name, reader.name) > 0; place--) {
            readers[place] = readers[place - 1];
        }
        readers[place] = reader;
    }
    return rdmo_end_edit_(&ring, file, status);
}

static inline rdmo_status rdmo_remove_reader_(rdmo_ring *ring, int file, int slot) {
    rdmo_status status = slot < 0 ? RDMO_NO_SUCH_READER : rdmo_try_lock_(file, RDMO_FIRST_SLOT_LOCK_ + slot, 1);
    if (status != RDMO_OK) {
        return status;
    }
    uint64_t given = rdmo_load_(ring->bytes_, rdmo_slot_(ring, slot) + RDMO_SLOT_GIVEN_);
    uint64_t tail = rdmo_load_(ring->bytes_, RDMO_TAIL_);
    given = given < tail ? given : tail;
    if (given > rdmo_load_(ring->bytes_, RDMO_GIVEN_)) {
        rdmo_store_(ring, RDMO_GIVEN_, given);
    }
    rdmo_store_(ring, rdmo_in_table_(ring, RDMO_IN_USE_), rdmo_slots_(ring) & ~(UINT64_C(1) << slot));
    return rdmo_force_table_(ring) ? rdmo_settle_(ring, file) : RDMO_SYSTEM;
}

/*
 * Drops a named reader, and releases the records that only it needed. The last reader's records stay. Fails with
 * RDMO_BUSY if the reader is open, with RDMO_NO_SUCH_READER or RDMO_BAD_NAME, or as rdmo_ring_open does.
 */
static inline rdmo_status rdmo_reader_drop(const char *path, const char *name) {
    rdmo_ring ring;
    int file;
    name = name == NULL ? "" : name;
    rdmo_status status = rdmo_begin_edit_(&ring, path, name, &file);
    if (status == RDMO_OK) {
        status = rdmo_remove_reader_(&ring, file, rdmo_find_(&ring, name));
    } else if (status == RDMO_DAMAGED_TABLE) {
        status = rdmo_try_lock_(file, RDMO_FIRST_SLOT_LOCK_, RDMO_MAX_READERS);
        status = status == RDMO_OK ? rdmo_remove_table_(&ring, file) : status;
    }
    return rdmo_end_edit_(&ring, file, status);
}

/* Finds the record after a position, or returns RDMO_TIMEOUT if there is none yet. */
static inline rdmo_status rdmo_record_after_(rdmo_ring *ring, uint64_t position, rdmo_record *record) {
    if (position == ring->tail_) {
        rdmo_status status = rdmo_load_tail_(ring);
        if (status != RDMO_OK) {
            return status;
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
           || rdmo_load_(ring->bytes_, RDMO_GENERATION_) != ring->generation
           || rdmo_is_gone_(&ring->watch_, RDMO_RING_WATCH_NS_);
}

static inline rdmo_status rdmo_poll_(rdmo_ring *ring, rdmo_record *record) {
    rdmo_status status = rdmo_record_after_(ring, ring->position, record);
    if (status == RDMO_TIMEOUT && ring->slot_ != 0) {
        /* A process may have died between freeing space and raising the head. */
        rdmo_reclaim_(ring, ring->head_);
    }
    if (status == RDMO_TIMEOUT && rdmo_is_dropped_(ring)) {
        /* The last records may have come between the two checks. */
        status = rdmo_record_after_(ring, ring->position, record);
        status = status == RDMO_TIMEOUT ? RDMO_DROPPED : status;
    }
    if (status == RDMO_OK && record->position > ring->given_ && rdmo_give_(ring) != RDMO_OK) {
        memset(record, 0, sizeof *record);
        return RDMO_SYSTEM;
    }
    if (status == RDMO_OK) {
        ring->position = record->position;
    }
    return status;
}

/*
 * Moves to the next record, sleeping up to the timeout for one. Returns RDMO_TIMEOUT if no record came, or early if a
 * signal handler interrupts the sleep. Returns RDMO_DROPPED after the last record of a dropped ring. Also fails with
 * RDMO_HELD, RDMO_RESTORED, RDMO_FORKED, RDMO_DAMAGED or RDMO_SYSTEM. Unless RDMO_OK, the record is all zeros.
 */
static inline rdmo_status rdmo_ring_next(rdmo_ring *ring, rdmo_record *record, uint32_t timeout_ms) {
    memset(record, 0, sizeof *record);
    rdmo_status status = rdmo_is_forked_(ring) ? RDMO_FORKED : rdmo_poll_(ring, record);
    if (status != RDMO_TIMEOUT || timeout_ms == 0) {
        return status;
    }
    uint32_t *futex = (uint32_t *)(void *)(ring->bytes_ + RDMO_SIGNAL_);
    int64_t left_ns = (int64_t)timeout_ms * RDMO_MILLISECOND_;
    int64_t deadline_ns = rdmo_now_ns_() + left_ns;
    for (; status == RDMO_TIMEOUT && left_ns > 0; left_ns = deadline_ns - rdmo_now_ns_()) {
        /* Pairs with the worker's fence: either the worker sees this bit, or the next poll sees the new tail. */
        uint32_t word = __atomic_or_fetch(futex, (uint32_t)RDMO_SLEEPER_, __ATOMIC_SEQ_CST);
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
        status = rdmo_poll_(ring, record);
        if (status == RDMO_TIMEOUT) {
            struct timespec nap = rdmo_shorter_(left_ns, RDMO_LONGEST_SLEEP_NS_);
            long woken = syscall(SYS_futex, futex, (long)RDMO_FUTEX_WAIT_, (long)word, &nap);
            if (woken == 0 && ring->slot_ != 0 && __atomic_load_n(futex, __ATOMIC_RELAXED) != word) {
                /* The worker wakes only one of the named readers. */
                syscall(SYS_futex, futex, (long)RDMO_FUTEX_WAKE_, (long)INT32_MAX);
            }
            if (woken != 0 && errno != EAGAIN && errno != ETIMEDOUT) {
                return errno == EINTR ? RDMO_TIMEOUT : RDMO_SYSTEM;
            }
            /* Polling before the bit is set again spares the worker a needless wake-up call. */
            status = rdmo_poll_(ring, record);
        }
    }
    return status;
}

/*
 * Releases the record at that position and all earlier records. If the reader has not reached that record, it skips
 * past it. A position already released changes nothing. Fails, changing nothing, with RDMO_RESTORED if the position is
 * beyond what the ring's earlier readers were given, with RDMO_NO_SUCH_RECORD, or as rdmo_ring_next does.
 */
static inline rdmo_status rdmo_ring_release_to(rdmo_ring *ring, uint64_t position) {
    if (rdmo_is_forked_(ring)) {
        return RDMO_FORKED;
    }
    if (position <= ring->head_) {
        return RDMO_OK;
    }
    if (position > ring->given_ && ring->given_ == ring->given_at_open_) {
        return RDMO_RESTORED;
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
    if (position > ring->given_ && rdmo_give_(ring) != RDMO_OK) {
        return RDMO_SYSTEM;
    }
    if (position > ring->position) {
        ring->position = position;
    }
    ring->head_ = position;
    if (ring->slot_ != 0) {
        rdmo_store_(ring, ring->slot_ + RDMO_SLOT_POSITION_, position);
        rdmo_reclaim_(ring, position);
    } else {
        /* Returns the bytes below the head to the worker, which acquires the head before it writes there. */
        rdmo_store_(ring, RDMO_HEAD_, position);
    }
    return RDMO_OK;
}

/* Releases the current record and all earlier ones, so new records can use their space. No effect in a forked child. */
static inline void rdmo_ring_release(rdmo_ring *ring) {
    rdmo_ring_release_to(ring, ring->position);
}

/* Maps a plain region's file, read-only. Fails with RDMO_SYSTEM. */
static inline rdmo_status rdmo_region_open(rdmo_region *region, const char *path) {
    unsigned char *bytes = NULL;
    region->size = 0;
    rdmo_status status = rdmo_map_(path, O_RDONLY, 0, &bytes, &region->size, &region->watch_);
    region->bytes = bytes;
    return status;
}

/* Unmaps the region. Safe after a failed open or another close. */
static inline void rdmo_region_close(rdmo_region *region) {
    if (region->bytes != NULL) {
        munmap((void *)(uintptr_t)region->bytes, region->size);
        region->bytes = NULL;
        region->size = 0;
    }
}

/*
 * Copies a row of the table as it was between two scatters under that guard, which may be in the table or in another
 * region, and stores the row's version: the guard's even value. Reads of the same version saw the same row. Fails with
 * RDMO_OUT_OF_BOUNDS or RDMO_MISALIGNED; with RDMO_DROPPED if either region has been dropped, or its file removed,
 * moved or replaced; or with RDMO_TIMEOUT if scatters overlapped every attempt, as when the worker died in the middle
 * of the row and no other worker has started. After a failure, the row's contents are undefined.
 */
static inline rdmo_status rdmo_read_row(const rdmo_region *guards, uint64_t guard_offset, const rdmo_region *table,
                                        uint64_t row_offset, void *row, size_t length, uint32_t timeout_ms,
                                        uint64_t *version) {
    if (guard_offset > guards->size || guards->size - guard_offset < 8 || row_offset > table->size
        || table->size - row_offset < length) {
        return RDMO_OUT_OF_BOUNDS;
    }
    if (guard_offset % 8 != 0) {
        return RDMO_MISALIGNED;
    }
    for (int64_t start_ns = -1;;) {
        if (rdmo_is_gone_(&table->watch_, RDMO_ROW_WATCH_NS_)
            || (guards != table && rdmo_is_gone_(&guards->watch_, RDMO_ROW_WATCH_NS_))) {
            return RDMO_DROPPED;
        }
        uint64_t before = rdmo_load_(guards->bytes, guard_offset);
        if (before % 2 == 0) {
            memcpy(row, table->bytes + row_offset, length);
            __atomic_thread_fence(__ATOMIC_ACQUIRE);
            if (rdmo_load_(guards->bytes, guard_offset) == before) {
                *version = before;
                return RDMO_OK;
            }
        }
        int64_t now_ns = rdmo_now_ns_();
        start_ns = start_ns < 0 ? now_ns : start_ns;
        int64_t waited_ns = now_ns - start_ns;
        int64_t left_ns = (int64_t)timeout_ms * RDMO_MILLISECOND_ - waited_ns;
        if (left_ns <= 0) {
            return RDMO_TIMEOUT;
        }
        if (waited_ns > RDMO_ROW_SPIN_NS_) {
            /* A plain region's file has no futex to wait on, so poll, with sleeps that grow with the wait. */
            int64_t nap_ns = waited_ns / 4 < left_ns ? waited_ns / 4 : left_ns;
            struct timespec nap = rdmo_shorter_(nap_ns, RDMO_LONGEST_ROW_NAP_NS_);
            nanosleep(&nap, NULL);
        }
    }
}

#endif
