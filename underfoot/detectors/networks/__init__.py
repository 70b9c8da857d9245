"""The papers' networks, in torch. Imported only for training and for a CUDA GPU: a CPU runs their ONNX form."""

import os

from platformdirs import user_cache_path

# Importing ultralytics would otherwise reach the network, install packages and write to the home folder.
_settings = user_cache_path("underfoot", ensure_exists=True) / "ultralytics"
_settings.mkdir(exist_ok=True)
os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0", YOLO_CONFIG_DIR=str(_settings))
