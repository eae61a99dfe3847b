package io.rdmo.internal.os;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.Linker.Option;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Arrays;

/** The C library's calls, on 64-bit Linux. Each returns its result, or its error number negated. */
public final class Libc {
    static final int ENOENT = 2;
    public static final int ENXIO = 6;
    static final int EAGAIN = 11;
    static final int EACCES = 13;
    static final int EFAULT = 14;
    static final int ENOTDIR = 20;
    static final int EINVAL = 22;
    static final int ENOSPC = 28;
    static final int EDQUOT = 122;
    public static final int O_RDONLY = 0;
    static final int O_RDWR = 2;
    static final int O_NOFOLLOW = Platform.isArm() ? 0x8000 : 0x20000;

    private static final int O_CLOEXEC = 0x80000;
    private static final Charset PATH_CHARSET = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));
    private static final long SYS_FUTEX = Platform.isArm() ? 98 : 202;
    private static final long SYS_STATX = Platform.isArm() ? 291 : 332;
    private static final long SYS_UTIMENSAT = Platform.isArm() ? 88 : 280;
    private static final long SYS_SYNC_FILE_RANGE = Platform.isArm() ? 84 : 277;
    private static final long AT_FDCWD = -100;
    private static final long ERRNO = Option.captureStateLayout().byteOffset(PathElement.groupElement("errno"));
    private static final Option KEEP_ERRNO = Option.captureCallState("errno");

    private static final MethodHandle SYSCALL = bind(
            "syscall",
            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
            Option.firstVariadicArg(1));
    /** Uses {@code syscall}, since glibc has a {@code statx} function only from version 2.28. */
    private static final MethodHandle STATX = bind(
            "syscall",
            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS),
            KEEP_ERRNO,
            Option.firstVariadicArg(1));

    /** Takes one argument more than {@link #SYSCALL}, and does not keep the error number either. */
    private static final MethodHandle LONG_SYSCALL = bind(
            "syscall",
            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
            Option.firstVariadicArg(1));

    private static final MethodHandle MADVISE =
            bind("madvise", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT), KEEP_ERRNO);
    private static final MethodHandle OPEN =
            bind("open", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT), KEEP_ERRNO, Option.firstVariadicArg(2));
    private static final MethodHandle FCNTL = bind(
            "fcntl",
            FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS),
            KEEP_ERRNO,
            Option.firstVariadicArg(2));
    private static final MethodHandle FALLOCATE =
            bind("fallocate", FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG), KEEP_ERRNO);
    private static final MethodHandle CLOCK_GETTIME =
            bind("clock_gettime", FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG), Option.critical(false));
    private static final MethodHandle LSEEK =
            bind("lseek", FunctionDescriptor.of(JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_INT), KEEP_ERRNO);
    private static final MethodHandle CLOSE = bind("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT));

    private Libc() {}

    private static MethodHandle bind(String name, FunctionDescriptor signature, Option... options) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), signature, options);
    }

    /** Allocates the space in which one thread's calls leave their error number. */
    public static MemorySegment callState(Arena arena) {
        return arena.allocate(Option.captureStateLayout());
    }

    public static MemorySegment path(Path path, Arena arena) {
        byte[] name = path.toString().getBytes(PATH_CHARSET);
        return arena.allocateFrom(JAVA_BYTE, Arrays.copyOf(name, name.length + 1));
    }

    /** Does not capture the error number, since the caller treats every error as an early return. */
    static long futex(long address, int operation, int value, long timeoutAddress) {
        try {
            return (long) SYSCALL.invokeExact(SYS_FUTEX, address, (long) operation, (long) value, timeoutAddress);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    static int madvise(MemorySegment state, long address, long length, int advice) {
        try {
            return result(state, (int) MADVISE.invokeExact(state, address, length, advice));
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    public static int open(MemorySegment state, MemorySegment path, int flags) {
        try {
            return result(state, (int) OPEN.invokeExact(state, path, flags | O_CLOEXEC));
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    static int fcntl(MemorySegment state, int descriptor, int command, MemorySegment argument) {
        try {
            return result(state, (int) FCNTL.invokeExact(state, descriptor, command, argument));
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    static int statx(MemorySegment state, MemorySegment path, int wanted, MemorySegment facts) {
        try {
            return result(
                    state, (int) (long) STATX.invokeExact(state, SYS_STATX, AT_FDCWD, path, 0L, (long) wanted, facts));
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    /** Returns false for any error. Keeping the error number would allocate, until the call is fully compiled. */
    static boolean statx(long pathAddress, int wanted, long factsAddress) {
        try {
            return (long) LONG_SYSCALL.invokeExact(SYS_STATX, AT_FDCWD, pathAddress, 0L, (long) wanted, factsAddress)
                    == 0;
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    /** Calls {@code utimensat} with no times, which means now. Returns -1 for any error. */
    static long touch(MemorySegment path) {
        try {
            return (long) SYSCALL.invokeExact(SYS_UTIMENSAT, AT_FDCWD, path.address(), 0L, 0L);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    /** Returns -1 for any error. */
    static long syncFileRange(int descriptor, long offset, long length, int flags) {
        try {
            return (long)
                    LONG_SYSCALL.invokeExact(SYS_SYNC_FILE_RANGE, (long) descriptor, offset, length, (long) flags, 0L);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    public static long lseek(MemorySegment state, int descriptor, long offset, int whence) {
        try {
            long found = (long) LSEEK.invokeExact(state, descriptor, offset, whence);
            return found >= 0 ? found : result(state, -1);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    static int fallocate(MemorySegment state, int descriptor, int mode, long offset, long length) {
        try {
            return result(state, (int) FALLOCATE.invokeExact(state, descriptor, mode, offset, length));
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    /** Cannot fail for a clock that exists. */
    static int clockGettime(int clock, long timespecAddress) {
        try {
            return (int) CLOCK_GETTIME.invokeExact(clock, timespecAddress);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    /** The descriptor is gone whatever this returns. */
    public static int close(int descriptor) {
        try {
            return (int) CLOSE.invokeExact(descriptor);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    /** Returns -1 for any error. */
    public static int ioctl(int descriptor, long request, MemorySegment argument) {
        try {
            MethodHandle ioctl = bind(
                    "ioctl", FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG, ADDRESS), Option.firstVariadicArg(2));
            return (int) ioctl.invokeExact(descriptor, request, argument);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    /** Maps a file's first page with no access. Returns its address, or -1 for any error. */
    static long mmapUnusable(int descriptor) {
        try {
            return (long) Mappings.MMAP.invokeExact(0L, 1L, Mappings.PROT_NONE, Mappings.MAP_SHARED, descriptor, 0L);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    /** Returns -1 for any error. */
    static int munmap(long address, long length) {
        try {
            return (int) Mappings.MUNMAP.invokeExact(address, length);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    /** Bound on first use, since only a writer of rings needs these functions. */
    private static final class Mappings {
        static final int PROT_NONE = 0;
        static final int MAP_SHARED = 1;
        static final MethodHandle MMAP = bind(
                "mmap",
                FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_LONG));
        static final MethodHandle MUNMAP = bind("munmap", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG));
    }

    /** Calls {@code name_to_handle_at} with flags, from the working directory. Returns -1 for any error. */
    static int nameToHandle(MemorySegment path, MemorySegment handle, MemorySegment mount, int flags) {
        FunctionDescriptor signature = FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS, ADDRESS, ADDRESS, JAVA_INT);
        return (int) callOnce("name_to_handle_at", signature, (int) AT_FDCWD, path, handle, mount, flags);
    }

    /** Returns the C library's own record of that user, or a null pointer. */
    static MemorySegment getpwuid(int user) {
        return (MemorySegment) callOnce("getpwuid", FunctionDescriptor.of(ADDRESS, JAVA_INT), user);
    }

    /** Returns -1 for any error. */
    static int initgroups(MemorySegment user, int group) {
        return (int) callOnce("initgroups", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT), user, group);
    }

    /** Returns the number of the user's groups, or -1 if there are more than {@code count} holds. */
    static int getgrouplist(MemorySegment user, int group, MemorySegment groups, MemorySegment count) {
        FunctionDescriptor type = FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT, ADDRESS, ADDRESS);
        return (int) callOnce("getgrouplist", type, user, group, groups, count);
    }

    /** Returns -1 for any error. */
    static int setgroups(long count, MemorySegment groups) {
        return (int) callOnce("setgroups", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS), count, groups);
    }

    /** Returns -1 for any error. */
    static int setgid(int group) {
        return (int) callOnce("setgid", FunctionDescriptor.of(JAVA_INT, JAVA_INT), group);
    }

    /** Returns -1 for any error. */
    static int setuid(int user) {
        return (int) callOnce("setuid", FunctionDescriptor.of(JAVA_INT, JAVA_INT), user);
    }

    /** Binds and calls a function that few processes need. Binding it up front would slow every start. */
    private static Object callOnce(String name, FunctionDescriptor signature, Object... arguments) {
        try {
            return bind(name, signature).invokeWithArguments(arguments);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    static String describe(int errno) {
        try {
            MethodHandle strerror = bind("strerror", FunctionDescriptor.of(ADDRESS, JAVA_INT));
            return ((MemorySegment) strerror.invokeExact(errno))
                    .reinterpret(1024)
                    .getString(0);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    private static int result(MemorySegment state, int returned) {
        return returned >= 0 ? returned : -state.get(JAVA_INT, ERRNO);
    }

    private static RuntimeException unexpected(Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        return new IllegalStateException("a call to the C library failed", thrown);
    }
}
