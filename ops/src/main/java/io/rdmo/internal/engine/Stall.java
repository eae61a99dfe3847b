package io.rdmo.internal.engine;

/** What an endpoint's next request waits for. */
public enum Stall {
    /** The commit of the endpoint's earlier requests. */
    FENCE,
    /** A word that is being fetched. */
    WORD,
    /** Room in a ring. */
    RING,
    /** The commit of a group whose payloads or words lie where the request must read or write. */
    OVERLAP,
    /** A region, or the endpoint's file of results, that the worker has yet to open. */
    REGION
}
