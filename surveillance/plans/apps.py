from django.apps import AppConfig


class PlansConfig(AppConfig):
    name = "surveillance.plans"

    def ready(self) -> None:
        from audit import verification
        from surveillance.analyses.signals import counts_changed
        from surveillance.pages import details, layout
        from surveillance.plans import flags, models, plans
        from surveillance.registry.models import Site
        from surveillance.registry.signals import deployments_changed

        counts_changed.connect(flags.follow_procedures)
        deployments_changed.connect(flags.list_affected_baselines)
        verification.cover(models.Plan, models.Baseline, models.BaselineFlag)
        verification.register("signatures of plans and baselines")(flags.check_signatures)
        layout.menu.append(layout.MenuItem("Surveillance", 60, "Plans", "plans:plans"))
        details.relations.append(
            details.Relation(Site, lambda site: plans.plans_in_force().filter(site=site).select_related("site"))
        )
