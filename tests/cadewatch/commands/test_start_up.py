import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [("compare", {"pandas", "statsmodels"}), ("monitor --baseline 10", {"pandas", "scipy", "statsmodels"})],
)
def test_commands_load_no_slow_library_that_they_do_not_need(tmp_path, arguments, unneeded):
    rows = (f"{n % 2},{9000 + n},{100 + n * 37 % 90}" for n in range(40))
    (table := tmp_path / "table.csv").write_text("\n".join(["group,frames,flagged_frames", *rows]))
    script = "import sys, cadewatch.cli\ntry: cadewatch.cli.main()\nfinally: print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script, *arguments.split(), table], text=True)
    loaded = set(output.splitlines()[-1].split())
    assert "numpy" in loaded
    assert not loaded & {"bs4", "django", "matplotlib", *unneeded}
