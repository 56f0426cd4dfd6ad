"""The command line, as tests run it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from cadewatch.cli import program

PROGRAM = str(Path(sys.executable).with_name("cadewatch"))


def cadewatch(*arguments, **environment):
    """In a process of its own."""
    command = [PROGRAM, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=900)


def invoke(*arguments):
    """In this process, which is quicker."""
    return CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)


def printed(*arguments):
    """By a command that must succeed. With --json it is parsed, and a NaN fails."""
    result = invoke(*arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout, parse_constant=pytest.fail) if "--json" in arguments else result.stdout
