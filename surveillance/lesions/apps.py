from django.apps import AppConfig


class LesionsConfig(AppConfig):
    name = "surveillance.lesions"

    def ready(self) -> None:
        from audit import verification
        from surveillance.analyses import extensions
        from surveillance.analyses.signals import counts_changed
        from surveillance.lesions import scores, views
        from surveillance.pages import layout

        counts_changed.connect(scores.follow_procedures)
        verification.cover(*self.get_models())
        layout.menu.append(layout.MenuItem("Validation", 20, "Lesions", "lesions:lesions"))
        extensions.actions.append(views.links)
        extensions.bands.append(views.bands)
        extensions.panels.append(extensions.Panel(5, "lesions/panel.html", views.panel))
