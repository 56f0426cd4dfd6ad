from django.apps import AppConfig


class DriftConfig(AppConfig):
    name = "surveillance.drift"

    def ready(self) -> None:
        from surveillance.pages import layout

        layout.menu.append(layout.MenuItem("Surveillance", 30, "Compare versions", "drift:compare"))
