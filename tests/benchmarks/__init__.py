"""Timings and comparisons. pytest does not run them."""

import greenhouse_edge  # noqa: F401  (before numpy, so that it runs on one thread as in the service)
