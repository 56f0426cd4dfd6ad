from django.apps import AppConfig


class QualityConfig(AppConfig):
    name = "surveillance.quality"

    def ready(self) -> None:
        from surveillance.analyses import extensions
        from surveillance.pages import layout
        from surveillance.quality import procedures

        extensions.panels.append(extensions.Panel(10, "quality/panel.html", procedures.panel))
        extensions.bands.append(procedures.poor_view)
        layout.menu.append(layout.MenuItem("Surveillance", 25, "Image quality", "quality:overview"))
