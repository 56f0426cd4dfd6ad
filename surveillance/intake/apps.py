from django.apps import AppConfig


class IntakeConfig(AppConfig):
    name = "surveillance.intake"

    def ready(self) -> None:
        from audit import verification
        from surveillance.intake import models, settling, store
        from surveillance.pages import layout
        from surveillance.registry.signals import deployments_changed

        deployments_changed.connect(settling.follow_deployments)
        verification.cover(models.Source, models.Video, models.Recording, models.Procedure, models.Examination)
        verification.cover(models.Hold, models.StoragePolicy)
        verification.register("stored files")(store.check_stored_files)
        for order, (label, name) in enumerate(
            {"Sources": "sources", "Upload": "upload", "Worklist": "worklist", "Storage": "storage"}.items(), 10
        ):
            layout.menu.append(layout.MenuItem("Intake", order, label, f"intake:{name}"))
        layout.steps += [
            layout.Step(
                60,
                "Connect a recorder",
                "Name the folder that it writes to. You can also upload recordings.",
                "intake:add-source",
                lambda: models.Source.objects.exists() or models.Procedure.objects.exists(),
            ),
            layout.Step(
                70,
                "Say which examinations were polyp-free",
                "Import a worklist from the endoscopy reporting system. Only polyp-free colonoscopies count.",
                "intake:import-worklist",
                lambda: (
                    models.Examination.objects.exists()
                    or models.Source.objects.filter(polyp_free_only=True).exists()
                    or models.Procedure.objects.filter(polyp_free=models.PolypFree.YES).exists()
                ),
            ),
        ]
