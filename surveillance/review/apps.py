from django.apps import AppConfig


class ReviewConfig(AppConfig):
    name = "surveillance.review"

    def ready(self) -> None:
        from audit import verification
        from surveillance.access.rules import blinders
        from surveillance.instruments.sampling import frame_sources
        from surveillance.intake.signals import procedure_changed
        from surveillance.pages import layout
        from surveillance.review import answering, checks, models, panels, proofs, stages

        blinders.append(answering.is_blinded)
        frame_sources.append(checks.reviewed_frames)
        procedure_changed.connect(stages.follow_erasure)
        verification.cover(models.Sample, models.Assignment, models.Answer, models.Sighting)
        verification.register("review hashes")(proofs.check)
        layout.menu.append(layout.MenuItem("Validation", 5, "My reviews", "review:mine"))
        layout.menu.append(layout.MenuItem("Validation", 10, "Review samples", "review:samples"))
        layout.menu.append(layout.MenuItem("Validation", 15, "Review results", "review:results"))
        layout.duties.append(layout.Duty(1, "review:sightings", panels.open_sightings))
        layout.duties.append(layout.Duty(2, "review:mine", panels.due_reviews))
        layout.panels.append(layout.Panel(2, "review/assignments.html", "review:mine", panels.own_assignments))
