package io.rdmo.internal.cli.doctor;

import org.jspecify.annotations.Nullable;

/** What one of the doctor's checks found, and unless all is well, what to do. */
record Finding(
        String check,
        Result result,
        String detail,
        @Nullable String fix) {
    enum Result {
        OK,
        /** rdmo runs, though some use of it may not. */
        WARN,
        FAIL
    }

    static Finding ok(String check, String detail) {
        return new Finding(check, Result.OK, detail, null);
    }

    static Finding warn(String check, String detail, String fix) {
        return new Finding(check, Result.WARN, detail, fix);
    }

    static Finding fail(String check, String detail, String fix) {
        return new Finding(check, Result.FAIL, detail, fix);
    }

    static Finding failIf(boolean matters, String check, String detail, String fix) {
        return new Finding(check, matters ? Result.FAIL : Result.WARN, detail, fix);
    }
}
