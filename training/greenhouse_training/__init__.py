"""What runs on a laptop: physics, synthetic data, training and the demo."""

import greenhouse_edge  # noqa: F401  (turns onnxruntime's telemetry off)
