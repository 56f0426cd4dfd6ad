"""Loaded by the installation under test. We know no real file that hangs or crashes the decoder, so two marks do."""

import ctypes
import os
import resource
import sys
import time

STALL_S = 30


def poison(event, details):
    if event != "open" or details[1] != "r" or not os.fspath(details[0]).startswith(os.environ["CADEWATCH_HOME"]):
        return
    handle = os.open(details[0], os.O_RDONLY)
    tail = os.pread(handle, 8, max(0, os.fstat(handle).st_size - 8))
    os.close(handle)
    if tail == b"CRASH!!!":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.string_at(0)
    if tail == b"HANG!!!!" and "inference.analysis" in sys.modules:
        time.sleep(3600)


if "decoder.serve" in sys.orig_argv[-1]:
    sys.addaudithook(
        lambda event, details: event == "open" and not isinstance(details[0], int) and poison(event, details)
    )
elif "celery" in sys.orig_argv:
    from surveillance.intake import decoder

    decoder.STALL_S = STALL_S  # In place of five minutes, for each of three attempts.
