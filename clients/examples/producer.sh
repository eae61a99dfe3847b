#!/bin/sh
# SPDX-License-Identifier: Apache-2.0
#
# Pushes readings 1 to COUNT to the ring "events", each exactly once, however often it is stopped and run again.
# Any failure ends the script, since the next run finds out from RDMO.LAST what was enqueued.
set -eu
socket=${1:?usage: producer.sh SOCKET COUNT}
count=${2:?usage: producer.sh SOCKET COUNT}
endpoint=default/sensor-shell

# Without -e, redis-cli exits 0 after an error reply.
last=$(redis-cli -e -s "$socket" RDMO.LAST "$endpoint")
echo "resuming after $last"
for number in $(seq "$((last + 1))" "$count"); do
  redis-cli -e -s "$socket" RDMO.PUSH "$endpoint" "$number" events "reading $number" >/dev/null
done
