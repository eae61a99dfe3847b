package io.rdmo.internal.harness;

/** What lies between the engine and each of its ports. A test can plant a fault there. */
public interface Wiring {
    Wiring DIRECT = new Wiring() {
        @Override
        public <T> T connect(Class<T> port, T fake) {
            return fake;
        }
    };

    /** Returns what the engine gets in place of the fake. */
    <T> T connect(Class<T> port, T fake);
}
