// SPDX-License-Identifier: Apache-2.0
//
// Pushes readings 1 to COUNT to the ring "events", each exactly once, however often it is stopped and run again.
//
//     npm install redis && node producer.js SOCKET COUNT

const { createClient } = require("redis");

const ENDPOINT = "default/sensor-node";

/**
 * Any failure ends the process, since the next run finds out from RDMO.LAST what was enqueued.
 *
 * @param {string} path
 * @param {number} count
 */
async function produce(path, count) {
  const worker = createClient({ socket: { path, tls: false } });
  await worker.connect();

  const last = Number(await worker.sendCommand(["RDMO.LAST", ENDPOINT]));
  console.log(`resuming after ${last}`);
  for (let number = last + 1; number <= count; number++) {
    await worker.sendCommand(["RDMO.PUSH", ENDPOINT, String(number), "events", `reading ${number}`]);
  }
  await worker.disconnect();
}

if (process.argv.length !== 4) {
  console.error("usage: node producer.js SOCKET COUNT");
  process.exit(2);
}
produce(process.argv[2], Number(process.argv[3]));
