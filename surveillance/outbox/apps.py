from django.apps import AppConfig


class OutboxConfig(AppConfig):
    name = "surveillance.outbox"

    def ready(self) -> None:
        from audit import verification
        from surveillance.outbox.models import Webhook
        from surveillance.outbox.sending import check_deliveries
        from surveillance.outbox.views import needs
        from surveillance.pages import layout

        layout.menu.append(layout.MenuItem("Administration", 30, "Mail", "outbox:mail"))
        layout.menu.append(layout.MenuItem("Administration", 31, "Webhooks", "outbox:webhooks"))
        layout.duties.append(layout.Duty(50, "outbox:mail", needs))
        verification.cover(Webhook)
        verification.register("sent mail")(check_deliveries)
