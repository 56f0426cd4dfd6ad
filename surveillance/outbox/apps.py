from django.apps import AppConfig


class OutboxConfig(AppConfig):
    name = "surveillance.outbox"

    def ready(self) -> None:
        from audit import verification
        from surveillance.outbox.models import Webhook
        from surveillance.outbox.sending import check_deliveries
        from surveillance.outbox.views import trouble
        from surveillance.pages import layout

        layout.menu.append(layout.MenuItem("Administration", 30, "Mail", "outbox:mail"))
        layout.menu.append(layout.MenuItem("Administration", 31, "Webhooks", "outbox:webhooks"))
        layout.panels.append(layout.Panel(5, "outbox/panel.html", "outbox:mail", trouble))
        verification.cover(Webhook)
        verification.register("sent mail")(check_deliveries)
