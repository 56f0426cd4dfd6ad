from django.apps import AppConfig


class InstrumentsConfig(AppConfig):
    name = "surveillance.instruments"

    def ready(self) -> None:
        from audit import verification
        from surveillance.instruments import models, registering
        from surveillance.pages import layout

        verification.cover(models.RegisteredModel, models.Trial, models.TrialCase, models.Activation)
        verification.register("model files")(registering.check_model_files)
        layout.menu.append(layout.MenuItem("Validation", 90, "Instruments", "instruments:instruments"))
