import re
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner
from pypdf import PdfReader

from cadewatch.cli import program
from cadewatch.demo import home as demo_home
from tests.program import cadewatch


def succeeds(*arguments, **environment):
    result = cadewatch(*arguments, **environment)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_demo_from_recordings_to_a_verified_report_and_again(tmp_path):
    home, real = tmp_path / "demo home", tmp_path / "real"
    real.mkdir()
    elsewhere = {
        "CADEWATCH_HOME": str(real),
        "DATABASE_URL": f"sqlite:///{real / 'real.sqlite3'}",
        "CELERY_BROKER_URL": f"sqla+sqlite:///{real / 'broker.sqlite3'}",
    }
    output = succeeds("demo", "--no-serve", "--home", home, **elsewhere)

    assert "DemoScope 2.0 raises more false positives than DemoScope 1.4" in output
    assert "is verified" in succeeds("verify", home / "demo-report.pdf", "--trust", home / "demo-trust.pem")
    pages = [page.extract_text() for page in PdfReader(home / "demo-report.pdf").pages]
    assert all("SYNTHETIC DATA" in page for page in pages)
    reasons = ("A lesion was found", "Not a colonoscopy", "Not known to be polyp-free", "Damaged recording")
    assert all(reason in " ".join(pages) for reason in reasons)
    with closing(sqlite3.connect(home / "cadewatch.sqlite3")) as database:
        verdicts = database.execute("SELECT verdict FROM reports_report ORDER BY id").fetchall()
        alerts = database.execute("SELECT kind, state FROM monitoring_alert ORDER BY state").fetchall()
    assert [(kind == "rise", state) for kind, state in alerts] == [(False, "closed"), (True, "investigating")]
    assert [verdict == ("worse",) for verdict in verdicts] == [True, False]

    again = succeeds("demo", "--no-serve", "--home", home, **elsewhere)
    passwords = re.findall(r"@demo\.invalid +(\w+)", output + again)
    assert len(set(passwords)) == 10
    succeeds("audit", "verify", CADEWATCH_HOME=str(home))
    assert list(real.iterdir()) == []


@pytest.mark.parametrize(
    ("file", "folder"), [("cadewatch.sqlite3", ""), (demo_home.MARKER, ""), ("keys/secret.key", "files/demo")]
)
def test_a_folder_that_is_not_a_demos_is_refused_untouched(tmp_path, file, folder):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text("real")
    before = list(tmp_path.rglob("*"))
    result = CliRunner().invoke(program, ["demo", "--no-serve", "--home", str(tmp_path / folder)])
    assert result.exit_code == 2
    assert str(tmp_path) in result.stderr
    assert (list(tmp_path.rglob("*")), (tmp_path / file).read_text()) == (before, "real")


def test_only_an_interrupted_demo_is_cleared(tmp_path):
    with demo_home.claim(tmp_path):
        (tmp_path / "left").mkdir()
        with pytest.raises(demo_home.DemoError, match="another demo is running"), demo_home.claim(tmp_path):
            pass
    with demo_home.claim(tmp_path):
        assert not (tmp_path / "left").exists()
        (tmp_path / "uploaded").touch()
        demo_home.mark_filled(tmp_path)
    with demo_home.claim(tmp_path):
        assert (tmp_path / "uploaded").exists()


def test_pages_say_when_a_home_is_a_demos(client, db, settings):
    assert "Synthetic data" not in client.get("/", follow=True).text
    settings.SYNTHETIC = True
    assert "Synthetic data" in client.get("/", follow=True).text
