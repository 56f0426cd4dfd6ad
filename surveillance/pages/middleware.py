from django.http import HttpRequest, HttpResponseBase

from audit.middleware import Handler

# Inline styles are allowed because charts are inline SVG. Inline scripts are not.
CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
)


def private_pages(get_response: Handler) -> Handler:
    """No page loads anything from elsewhere, or stays in the cache of a shared computer."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_POLICY)
        response.headers.setdefault("Cache-Control", "private, no-store")
        return response

    return middleware
