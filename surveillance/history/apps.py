from django.apps import AppConfig


class HistoryConfig(AppConfig):
    name = "surveillance.history"

    def ready(self) -> None:
        from surveillance.pages import layout

        layout.menu.append(layout.MenuItem("Administration", 20, "Audit trail", "history:trail"))
