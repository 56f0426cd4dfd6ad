import gc
import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from cadewatch.home import SETTINGS_MODULE

os.environ.setdefault("DJANGO_SETTINGS_MODULE", SETTINGS_MODULE)
application = get_wsgi_application()
# With all that pages need imported and then frozen, no request waits for an import, or for the collector to walk them.
_ = get_resolver().url_patterns
for module in ("matplotlib.figure", "matplotlib.backends.backend_svg", "scipy.optimize", "scipy.stats"):
    import_module(module)
gc.freeze()
