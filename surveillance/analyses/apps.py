from django.apps import AppConfig
from django.db.models.signals import post_save


class AnalysesConfig(AppConfig):
    name = "surveillance.analyses"

    def ready(self) -> None:
        from audit import verification
        from surveillance.analyses import inbox, models, results, tallies
        from surveillance.intake.models import Procedure
        from surveillance.intake.signals import procedure_changed
        from surveillance.pages import layout
        from surveillance.registry.models import SoftwareVersion

        procedure_changed.connect(tallies.follow_procedure)
        post_save.connect(tallies.follow_version, SoftwareVersion)
        verification.cover(models.Instrument, models.Analysis, models.Job, models.Tally)
        verification.cover(models.Scorer, models.Scoring, models.QualityTally, models.ActiveModel)
        verification.register("events")(results.check_events)
        layout.menu.append(layout.MenuItem("Surveillance", 5, "Procedures", "analyses:procedures"))
        layout.menu.append(layout.MenuItem("Intake", 0, "Inbox", "analyses:inbox"))
        layout.steps.append(
            layout.Step(
                80,
                "See a procedure counted",
                "Recordings are measured as they arrive. Whatever cannot count yet waits in the inbox, which says why.",
                "analyses:inbox",
                Procedure.objects.filter(exclusion="").exists,
            )
        )
        layout.panels.append(layout.Panel(10, "analyses/panel.html", "analyses:inbox", inbox.overview))
        layout.duties.append(layout.Duty(40, "analyses:fix", inbox.needs))
