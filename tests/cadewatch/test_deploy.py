import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from cadewatch.commands.serve import command as serve
from cadewatch.serving import QUEUES

DEPLOY = Path(__file__).parents[2] / "deploy"


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not installed")
def test_the_compose_file_runs_every_part_once_and_opens_only_the_proxy():
    def config(**values):
        command = ["docker-compose", "--env-file", "compose.env", "config", "--format", "json"]
        return subprocess.run(command, cwd=DEPLOY, env=os.environ | values, capture_output=True, text=True)

    assert "Choose a password" in config().stderr
    services = json.loads(config(POSTGRES_PASSWORD="secret").stdout)["services"]
    ours = [service["command"] for service in services.values() if "build" in service]
    parts = [part for command in ours for part in serve.make_context("serve", command[2:]).params["only"]]
    assert sorted(parts) == sorted(["web", "scheduler", *QUEUES])
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
