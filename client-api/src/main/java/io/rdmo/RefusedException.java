package io.rdmo;

/** A flush found that the worker refused some requests. Every other request before the flush is in memory. */
public final class RefusedException extends RdmoException {
    private final long count;
    private final long sequence;
    private final Status status;
    private final String detail;

    RefusedException(String message, long count, long sequence, Status status, String detail) {
        super(message, null);
        this.count = count;
        this.sequence = sequence;
        this.status = status;
        this.detail = detail;
    }

    /** {@return how many requests were refused since a flush last reported any} */
    public long count() {
        return count;
    }

    /** {@return the sequence of the first refused request} */
    public long sequence() {
        return sequence;
    }

    /** {@return why the first refused request was refused} */
    public Status status() {
        return status;
    }

    /** {@return the first refusal in words, with the request's region, offset and length} */
    public String detail() {
        return detail;
    }
}
