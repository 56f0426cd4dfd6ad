from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from surveillance.accounts.models import User
from surveillance.accounts.people import reveal_link


class Command(BaseCommand):
    help = "Print a link at which a person chooses a new password, for an installation without mail."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *args: Any, email: str, **options: Any) -> None:
        person = User.objects.filter(email=email.lower(), is_active=True).first()
        if person is None:
            raise CommandError(f"nobody who may sign in has the address {email}", returncode=2)
        self.stdout.write(reveal_link(person))
