"""The fixed-size records that pass between the web process, the fork server and a child."""

import struct

# To the fork server: a child to end and a child to report on, each of which may be 0. A descriptor
# sent with it is where the report goes or, if none is wanted, asks for a new child.
ORDER = struct.Struct("ii")
# The report on a child: whether it has ended, and its exit code as `subprocess` gives one.
REPORT = struct.Struct("?i")
# From a child: its own id, once it is confined.
PID = struct.Struct("i")
# To a child, before its job: the job's length, its memory in bytes and its processor seconds.
JOB_HEADER = struct.Struct("QQQ")
# The last line of the fork server's error stream when it has started well.
READY = "ready"
