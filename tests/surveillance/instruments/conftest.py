import pytest

from surveillance.analyses import running
from surveillance.instruments import registering
from tests.surveillance.intake.recorder import recorder, ward  # noqa: F401


@pytest.fixture(autouse=True)
def machine(settings, tmp_path, monkeypatch):
    """A worker that has fetched no model yet. One process inspects every upload, since starting one is slow."""
    settings.FILE_UPLOAD_TEMP_DIR = tmp_path / "scratch"
    settings.FILE_UPLOAD_TEMP_DIR.mkdir()
    monkeypatch.setattr(registering, "Decoder", running._warm_decoder)
