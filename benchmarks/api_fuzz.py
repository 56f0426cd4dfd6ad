"""Runs schemathesis against the API of a throw-away demo on loopback, and fails on any server error.

    python -m benchmarks.api_fuzz [--examples 20] [--demo HOME]

Only the web server runs, with no mail server, webhook address or bucket, and sources held to an empty folder: nothing
that is generated can make it call out or read other files. Under .ci/with-servers, it runs on PostgreSQL.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import requests

from cadewatch.home import isolate
from tests.cadewatch.installation import PROGRAM, Installation

TOKEN = """
from audit import trail
from surveillance.accounts.models import User
from surveillance.accounts.tokens import issue_token
user = User(email="{role}@fuzz.invalid", name="Invented", role="{role}", all_sites=True)
user.vendor_id = 1 if user.role == "vendor" else None
trail.save(user)
print(issue_token(user, "fuzz"))
"""
# These can end the session itself, so they come last.
ACCOUNTS = "^/api/v1/(people|tokens)/"
# A random id finds no record, so one pass names the first of each kind.
FIRST_RECORD = '[parameters]\n"path.id" = 1\n'


@click.command()
@click.option("--examples", default=20, help="For each operation and role.")
@click.option(
    "--demo", type=click.Path(exists=True, path_type=Path), help="A filled demo to copy; by default, a new one."
)
@click.option("--role", "roles", multiple=True, default=["vendor", "reviewer", "officer", "administrator"])
@click.option("--seed", default=1)
def main(examples: int, demo: Path | None, roles: tuple[str, ...], seed: int) -> None:
    folder = Path(tempfile.mkdtemp(prefix="cadewatch-fuzz-"))
    isolate(demo or folder / "demo")
    os.environ.pop("TEST_S3_URL", None)
    if demo is None:
        subprocess.run([PROGRAM, "demo", "--no-serve", "--home", folder / "demo"], check=True)
    subprocess.run([PROGRAM, "backup", folder / "demo.zip"], check=True)
    (folder / "sources").mkdir()
    server = Installation(folder, CADEWATCH_SOURCES=str(folder / "sources"), CADEWATCH_REQUESTS_PER_MINUTE="1000000")
    server.run("restore", folder / "demo.zip").check_returncode()
    failed = False
    with server.serving("--only=web"):
        for role in roles:
            token = f"Bearer {server.python(TOKEN.format(role=role))}"
            run = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/api/v1/schema/"]
            run += ["--header", f"Authorization: {token}", "--checks=not_a_server_error", "--max-redirects=0"]
            run += [f"--max-examples={examples}", f"--seed={seed}", "--phases=fuzzing", "--mode=all", "--no-shrink"]
            run += ["--suppress-health-check=all", "--warnings=off", "--request-timeout=120"]
            others, accounts = f"--exclude-path-regex={ACCOUNTS}", f"--include-path-regex={ACCOUNTS}"
            for config, paths in (
                ("", [others]),
                (FIRST_RECORD, [others, "--include-path-regex=[{]id[}]"]),
                ("", [accounts]),
            ):
                (folder / "schemathesis.toml").write_text(config)
                me = requests.get(f"{server.url}/api/v1/people/me/", headers={"Authorization": token}, timeout=60)
                me.raise_for_status()
                failed |= subprocess.call([*run, *paths], cwd=folder) != 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
