"""The fixed-size records that pass between the web process, the fork server and a child."""

import struct

# A request to the fork server holds two process ids: a child to kill, and a child whose exit status
# is wanted. Either may be 0. A socket may come with it. If a status is wanted, it is written to
# that socket. Otherwise a new child is forked, and the socket becomes its channel.
REQUEST = struct.Struct("ii")
# Whether the child has ended, and its exit code in the form that `subprocess` uses.
EXIT_STATUS = struct.Struct("?i")
# A child sends its own process id as soon as it is confined.
PID = struct.Struct("i")
# This comes before a job. It holds the job's length and its limits in bytes and in CPU seconds.
JOB_HEADER = struct.Struct("QQQ")
# The fork server writes this as the last line of its standard error once it has started.
READY = "ready"
