from django.conf import settings
from django.http import HttpRequest


def synthetic(request: HttpRequest) -> dict[str, bool]:
    """Lets every page of a demo's home say that it is one."""
    return {"synthetic": settings.SYNTHETIC}
