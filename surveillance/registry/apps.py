from django.apps import AppConfig


class RegistryConfig(AppConfig):
    name = "surveillance.registry"

    def ready(self) -> None:
        from audit import verification
        from surveillance.pages import layout
        from surveillance.registry.models import Deployment, Room

        verification.cover(*self.get_models())
        for order, (label, name) in enumerate(
            {"Units": "unit", "Versions": "softwareversion", "Vendors": "vendor", "Sites": "site"}.items()
        ):
            layout.menu.append(layout.MenuItem("Registry", order, label, f"registry:{name}-list"))
        layout.menu.append(layout.MenuItem("Registry", 9, "Import and export", "registry:tables"))
        layout.steps += [
            layout.Step(
                10,
                "Add your site and its rooms",
                "The site's time zone says how to read its recorders' clocks.",
                "registry:site-add",
                Room.objects.exists,
            ),
            layout.Step(
                20,
                "Register a detector",
                "Which device and software version runs in which room, and since when.",
                "registry:detector",
                Deployment.objects.exists,
            ),
        ]
