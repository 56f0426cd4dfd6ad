from django.apps import AppConfig
from django.db.models.signals import post_delete, post_save


class ReportsConfig(AppConfig):
    name = "reports"

    def ready(self) -> None:
        from audit import verification
        from reports import flags, models, store, views
        from surveillance.analyses.models import Tally
        from surveillance.intake.models import Procedure
        from surveillance.pages import layout
        from surveillance.registry.signals import deployments_changed

        post_save.connect(flags.follow_procedure, Procedure)
        post_save.connect(flags.follow_tally, Tally)
        post_delete.connect(flags.follow_tally, Tally)
        deployments_changed.connect(flags.list_affected_reports)
        verification.cover(models.Report, models.Flag)
        verification.register("stored reports")(store.check_stored_reports)
        layout.menu.append(layout.MenuItem("Surveillance", 40, "Reports", "reports:reports"))
        layout.panels.append(layout.Panel(30, "reports/panel.html", "reports:reports", views.newest))
