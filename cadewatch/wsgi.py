import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from cadewatch.home import SETTINGS_MODULE

os.environ.setdefault("DJANGO_SETTINGS_MODULE", SETTINGS_MODULE)
application = get_wsgi_application()
# With every view imported and then frozen, no garbage collection pauses a request to walk the modules.
_ = get_resolver().url_patterns
gc.freeze()
