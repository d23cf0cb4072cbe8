"""Confinement on Linux.

The fork server gives up its capabilities and takes on Landlock and resource limits, which its
children inherit. Each child then loads a seccomp filter.
"""

import ctypes
import errno
import mmap
import os
import resource
import signal
import struct
from collections.abc import Callable

PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 1, 22, 38
SECCOMP_MODE_FILTER = 2
CAPABILITY_VERSION_3 = 0x20080522
LANDLOCK_CREATE_RULESET, LANDLOCK_RESTRICT_SELF = 444, 446
MREMAP_MAYMOVE = 1
# Only these futex operations are allowed: private wait, private wake, and a private wait with a
# deadline on either clock.
FUTEX_OPERATIONS = (128, 129, 137, 393)

ALLOWED_CALLS = """
    read write close brk munmap getrandom getpid gettid exit exit_group
    clock_gettime clock_getres gettimeofday clock_nanosleep nanosleep
    rt_sigprocmask rt_sigreturn restart_syscall
""".split()  # noqa: SIM905

_libc = ctypes.CDLL(None, use_errno=True)
_libc.prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]


def build_filter() -> Callable[[], None]:
    """Compile the allow-list, and return the function with which a child loads it for good."""
    try:
        import pyseccomp as seccomp
    except (ImportError, RuntimeError, OSError):
        raise SystemExit(
            "libseccomp is missing. Install it (on Debian and Ubuntu: apt install libseccomp2)."
        ) from None

    def equals(index: int, value: int) -> object:
        return seccomp.Arg(index, seccomp.EQ, value)

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    for name in ALLOWED_CALLS:
        rules.add_rule(seccomp.ALLOW, name)
    # A child may map only private data that cannot be executed. The kernel must choose the address,
    # since scattered mappings would use up kernel memory for page tables.
    rules.add_rule(
        seccomp.ALLOW,
        "mmap",
        equals(0, 0),
        seccomp.Arg(2, seccomp.MASKED_EQ, mmap.PROT_EXEC, 0),
        equals(3, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS),
    )
    rules.add_rule(seccomp.ALLOW, "mremap", equals(3, MREMAP_MAYMOVE))
    for operation in FUTEX_OPERATIONS:
        rules.add_rule(seccomp.ALLOW, "futex", equals(1, operation))
    # A child sets the limits that come with its job. Without capabilities it can only lower them.
    rules.add_rule(seccomp.ALLOW, "prlimit64", equals(0, 0))

    reader, writer = os.pipe()
    with os.fdopen(reader, "rb") as source:
        with os.fdopen(writer, "wb") as sink:
            rules.export_bpf(sink)
        code = source.read()
    instructions = ctypes.create_string_buffer(code)
    header = struct.pack("HP", len(code) // 8, ctypes.addressof(instructions))
    buffers = (ctypes.create_string_buffer(header), instructions)

    def load() -> None:
        _prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(buffers[0]))

    return load


def confine_fork_server() -> None:
    """Give up what neither the fork server nor any child needs. Children inherit the result."""
    _prctl(PR_SET_NO_NEW_PRIVS, 1)
    for limit in (resource.RLIMIT_CORE, resource.RLIMIT_FSIZE, resource.RLIMIT_MEMLOCK):
        resource.setrlimit(limit, (0, 0))
    _check(_libc.capset(struct.pack("Ii", CAPABILITY_VERSION_3, 0), bytes(24)))
    _apply_landlock()


def die_with(parent: int) -> None:
    """Have the kernel kill this process when its parent ends. Raises if it has already ended."""
    _prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        raise ProcessLookupError


def lower_limit(limit: int, value: int) -> None:
    ceiling = resource.getrlimit(limit)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(limit, (value, value))


def _apply_landlock() -> None:
    """Deny every file right, network right and scope that this kernel's Landlock knows of."""
    denied = {kind: _known_rights(kind) for kind in ("files", "network", "scopes")}
    if not any(denied.values()):
        return
    ruleset = _create_ruleset(**denied)
    _check(ruleset)
    _check(_libc.syscall(LANDLOCK_RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


def _known_rights(kind: str) -> int:
    """Kernels keep gaining rights, and refuse any that they do not know, so ask about each."""
    known = 0
    for bit in range(64):
        if (ruleset := _create_ruleset(**{kind: 1 << bit})) >= 0:
            os.close(ruleset)
            known |= 1 << bit
    return known


def _create_ruleset(files: int = 0, network: int = 0, scopes: int = 0) -> int:
    rights = struct.pack("QQQ", files, network, scopes)
    return int(_libc.syscall(LANDLOCK_CREATE_RULESET, rights, ctypes.c_size_t(len(rights)), 0))


def _prctl(option: int, first: int, second: int = 0) -> None:
    _check(_libc.prctl(option, first, second, 0, 0))


def _check(result: int) -> None:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
