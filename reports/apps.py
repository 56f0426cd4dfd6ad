from django.apps import AppConfig


class ReportsConfig(AppConfig):
    name = "reports"

    def ready(self) -> None:
        from audit import verification
        from reports import flags, issuing, models, store
        from reports.views import drafts, issued, needs, portal
        from surveillance.analyses.signals import counts_changed
        from surveillance.drift.models import Upgrade
        from surveillance.monitoring import alert_views
        from surveillance.monitoring.models import Alert
        from surveillance.pages import details, layout
        from surveillance.registry.signals import deployments_changed

        counts_changed.connect(flags.follow_procedures)
        deployments_changed.connect(flags.list_affected_reports)
        verification.cover(models.Draft, models.Report, models.Flag, models.Schedule, models.Export)
        verification.cover(models.Delivery, models.Acknowledgement, models.Dispute, models.ReleasedClip)
        verification.register("stored reports")(store.check_stored_reports)
        verification.register("stored exports")(store.check_stored_exports)
        verification.register("reports' signatures")(issuing.check_signatures)
        alert_views.links.append(drafts.trend_link)
        layout.menu.append(layout.MenuItem("Surveillance", 40, "Reports", "reports:reports"))
        layout.menu.append(layout.MenuItem("", 10, "Your reports", "reports:portal"))
        layout.panels.append(layout.Panel(30, "reports/panel.html", "reports:reports", issued.panel))
        layout.panels.append(layout.Panel(30, "reports/portal_panel.html", "reports:portal", portal.panel))
        layout.duties.append(layout.Duty(20, "reports:disputes", needs.of_staff))
        layout.duties.append(layout.Duty(20, "reports:portal", needs.of_vendor))
        waiting = (models.DraftState.UNSIGNED, models.DraftState.SIGNED)
        for subject in (Alert, Upgrade):
            details.relations += [
                details.Relation(subject, lambda one: one.reports.defer("snapshot"), issued.named),
                details.Relation(
                    subject, lambda one: one.drafts.filter(state__in=waiting).defer("snapshot", "counted"), issued.named
                ),
            ]
