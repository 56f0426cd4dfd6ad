from django.apps import AppConfig


class DriftConfig(AppConfig):
    name = "surveillance.drift"

    def ready(self) -> None:
        from audit import verification
        from surveillance.analyses import extensions
        from surveillance.analyses.signals import counts_changed
        from surveillance.drift import replay_views, upgrade_views, upgrades
        from surveillance.pages import details, layout
        from surveillance.registry.models import Deployment, SoftwareVersion
        from surveillance.registry.signals import deployments_changed

        deployments_changed.connect(upgrades.follow_deployments)
        counts_changed.connect(upgrades.follow_procedures)
        verification.cover(*self.get_models())
        layout.menu.append(layout.MenuItem("Surveillance", 29, "Upgrades", "drift:upgrades"))
        layout.menu.append(layout.MenuItem("Surveillance", 30, "Compare", "drift:compare"))
        layout.panels.append(layout.Panel(30, "drift/panel.html", "drift:upgrades", upgrade_views.latest))
        extensions.actions.append(replay_views.links)
        extensions.panels.append(extensions.Panel(10, "drift/replays.html", replay_views.relatives))
        details.relations += [
            details.Relation(Deployment, lambda deployment: deployment.upgrades.all(), upgrade_views.named),
            details.Relation(
                SoftwareVersion, lambda version: version.upgrades_to.filter(withdrawn=False), upgrade_views.named
            ),
        ]
