package io.rdmo.internal.harness;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.concurrent.Callable;

/** Wiring that passes each of the engine's calls to a test, which may note it, make it or answer it itself. */
public record Tap(Handler handler) implements Wiring {
    public interface Handler {
        /** Returns the result of a call, whose name is like {@code Journal.force}. */
        Object handle(String name, Callable<Object> call) throws Exception;
    }

    @Override
    public <T> T connect(Class<T> port, T fake) {
        Class<?>[] ports = {port};
        return port.cast(Proxy.newProxyInstance(port.getClassLoader(), ports, (_, method, arguments) -> {
            try {
                return handler.handle(
                        port.getSimpleName() + "." + method.getName(), () -> method.invoke(fake, arguments));
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }));
    }
}
