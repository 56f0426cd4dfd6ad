from django.apps import AppConfig
from django.db.models.signals import post_save


class MonitoringConfig(AppConfig):
    name = "surveillance.monitoring"

    def ready(self) -> None:
        from audit import verification
        from surveillance.analyses import extensions
        from surveillance.analyses.signals import counts_changed
        from surveillance.drift import upgrade_views
        from surveillance.drift.models import Upgrade
        from surveillance.monitoring import alert_views, dashboard_views, flags, models, pending, stream_views
        from surveillance.pages import details, layout
        from surveillance.plans.models import BaselineFlag
        from surveillance.plans.signals import baseline_signed, plan_signed
        from surveillance.registry.models import SoftwareVersion, Unit
        from surveillance.registry.signals import deployments_changed

        counts_changed.connect(pending.note_procedures)
        plan_signed.connect(pending.note_plan)
        baseline_signed.connect(pending.note_baseline)
        deployments_changed.connect(pending.note_deployments)
        post_save.connect(pending.note_version, SoftwareVersion)
        counts_changed.connect(flags.follow_procedures)
        post_save.connect(flags.follow_baseline, BaselineFlag)
        deployments_changed.connect(flags.list_affected_alerts)
        verification.cover(models.Alert, models.Alarm, models.Note, models.Action, models.Decision)
        verification.register("signatures of alerts")(flags.check_signatures)
        layout.menu.append(layout.MenuItem("Surveillance", 1, "Monitoring", "monitoring:dashboard"))
        layout.menu.append(layout.MenuItem("Surveillance", 2, "Alerts", "monitoring:alerts"))
        layout.panels.append(layout.Panel(8, "monitoring/panel.html", "monitoring:dashboard", dashboard_views.panel))
        extensions.actions.append(stream_views.chart_links)
        layout.duties.append(layout.Duty(10, "monitoring:dashboard", dashboard_views.needs_of))
        details.relations += [
            details.Relation(
                models.Alert,
                lambda alert: alert.version.upgrades_to.filter(site=alert.site_id, withdrawn=False),
                upgrade_views.named,
            ),
            details.Relation(
                Upgrade,
                lambda upgrade: upgrade.version.alerts.filter(site=upgrade.site_id).defer("chart"),
                alert_views.named,
            ),
            details.Relation(
                Unit, lambda unit: unit.watches.select_related("site"), lambda watch: f"Its monitoring at {watch.site}"
            ),
        ]
