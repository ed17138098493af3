"""What runs on the Pi: the forecast service, the control service and their command line."""

import os

# onnxruntime reports to Microsoft unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Our matrices are small: more threads only cost memory and idle CPU.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
