from django.apps import AppConfig


class PlansConfig(AppConfig):
    name = "surveillance.plans"

    def ready(self) -> None:
        from audit import verification

        verification.cover(*self.get_models())
