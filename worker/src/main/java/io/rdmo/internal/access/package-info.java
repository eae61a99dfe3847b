/**
 * Who may use a listening worker: its tokens, their grants and its certificate, kept up to date from their files. It
 * knows nothing of any protocol.
 */
package io.rdmo.internal.access;
