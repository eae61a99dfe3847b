/**
 * Serves rdmo's commands in Redis's wire protocol, through the public API alone. The only code that sees Netty. A write
 * passes {@code RespParser}, {@code Connection}, {@code Session}, {@code WriteRun} and {@code Producer}.
 */
package io.rdmo.internal.resp;
