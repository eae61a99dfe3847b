package io.rdmo.internal.os;

/** The library's own threads. They are daemons, so a program that forgets to close still ends. */
public final class Threads {
    private Threads() {}

    public static Thread unstarted(String name, Runnable work) {
        return Thread.ofPlatform().name("rdmo-" + name).daemon().unstarted(work);
    }

    /** Waits for a thread to end, and keeps an interrupt for later. */
    public static void join(Thread thread) {
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
