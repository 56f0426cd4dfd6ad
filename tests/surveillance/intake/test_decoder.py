import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from surveillance.intake.decoder import Decoder, DecoderError


def test_one_process_serves_many_calls():
    with Decoder() as decoder:
        assert decoder.call(os.getpid, limit_s=60) == decoder.call(os.getpid, limit_s=60) != os.getpid()


def test_a_hang_is_ended_and_the_next_call_is_served():
    with Decoder() as decoder:
        hung = decoder.call(os.getpid, limit_s=60)
        with pytest.raises(DecoderError, match="time limit"):
            decoder.call(time.sleep, 600, limit_s=0.2)
        with pytest.raises(ProcessLookupError):
            os.kill(hung, 0)
        assert decoder.call(abs, -3, limit_s=60) == 3


def test_a_crash_is_reported_and_the_next_call_is_served():
    with Decoder() as decoder:
        with pytest.raises(DecoderError, match="crashed"):
            decoder.call(signal.raise_signal, signal.SIGKILL, limit_s=60)
        assert decoder.call(abs, -3, limit_s=60) == 3


def test_an_error_does_not_quote_the_path():
    with Decoder() as decoder, pytest.raises(DecoderError) as raised:
        decoder.call(os.stat, "/no/such/Mustermann.mp4", limit_s=60)
    assert str(raised.value) == "the decoder stopped with FileNotFoundError"


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's state from /proc")
def test_the_decoder_dies_with_a_killed_worker():
    script = (
        "import os, time; from surveillance.intake.decoder import Decoder; decoder = Decoder();"
        "print(decoder.call(os.getpid, limit_s=60), flush=True); decoder.call(time.sleep, 30, limit_s=60)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as worker:
        state = Path(f"/proc/{int(worker.stdout.readline())}/stat")
        worker.kill()

    def alive():
        try:
            return state.read_text().rsplit(") ", 1)[1][0] != "Z"
        except OSError:
            return False

    deadline = time.monotonic() + 10
    while alive() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not alive()
