"""Both services under faults, on a fast clock. `run` is the soak, and `leaks` the search for leaks."""

import greenhouse_edge  # noqa: F401  (before numpy, so that it runs on one thread as in the service)
