from django.apps import AppConfig


class StudiesConfig(AppConfig):
    name = "surveillance.studies"

    def ready(self) -> None:
        from audit import verification
        from surveillance.pages import layout
        from surveillance.studies import models

        verification.cover(models.Study, models.SealedStudy)
        layout.menu.append(layout.MenuItem("Validation", 60, "Studies", "studies:studies"))
