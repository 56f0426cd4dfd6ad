from tests.surveillance.intake.recorder import recorder, ward  # noqa: F401
