package io.rdmo.it.fuzz;

import java.util.List;

/** What Jazzer feeds. Its public constructor takes a scratch directory, and one thread uses it. */
public interface FuzzTarget {
    /** Valid inputs to start from. The production writers make them, so they follow every change of layout. */
    List<byte[]> seeds() throws Exception;

    /** Returns one word for how the input fared. Whatever it throws is a finding. */
    String run(byte[] input) throws Exception;

    static void require(boolean holds, String rule) {
        if (!holds) {
            throw new AssertionError("broken: " + rule);
        }
    }
}
