"""Makes the networks. Only this package needs torch, timm and ultralytics."""

import os

# Ultralytics reads these as it is imported. They stop its telemetry and its installs.
os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0")
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
