from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "surveillance.accounts"

    def ready(self) -> None:
        from audit import verification
        from surveillance.accounts.models import Token, User
        from surveillance.pages import layout

        import_module("surveillance.accounts.receivers")
        verification.cover(User, Token)
        layout.menu.append(layout.MenuItem("Administration", 10, "People", "accounts:people"))
        layout.steps.append(
            layout.Step(
                90,
                "Invite a quality officer",
                "They compare versions and issue reports, with a password that only they know.",
                "accounts:invite",
                User.objects.filter(role="officer").exists,
            )
        )
