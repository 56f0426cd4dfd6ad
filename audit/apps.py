from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AuditConfig(AppConfig):
    name = "audit"

    def ready(self) -> None:
        from audit import verification
        from audit.models import Signature
        from audit.triggers import install_after_migrating

        verification.cover(Signature)
        post_migrate.connect(install_after_migrating, sender=self)
