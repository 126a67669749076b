"""An allocator setting that makes Whisper faster. It holds for the whole process, so the library never sets it."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # from glibc's malloc.h


def keep_freed_memory() -> None:
    """Has glibc reuse large blocks. Call it before any thread starts; with another C library it does nothing.

    By default each of Whisper's attention matrices goes back to the kernel, and is faulted in again page by page.
    """
    if platform.libc_ver()[0] == "glibc":
        for setting, value in ((_ARENA_MAX, 1), (_MMAP_MAX, 0), (_TRIM_THRESHOLD, 1 << 30)):
            ctypes.CDLL(None).mallopt(setting, value)
