from django.apps import AppConfig


class OutboxConfig(AppConfig):
    name = "surveillance.outbox"

    def ready(self) -> None:
        from surveillance.outbox.views import trouble
        from surveillance.pages import layout

        layout.menu.append(layout.MenuItem("Administration", 30, "Mail", "outbox:mail"))
        layout.panels.append(layout.Panel(5, "outbox/panel.html", "outbox:mail", trouble))
