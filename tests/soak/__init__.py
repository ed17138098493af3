"""Both services under faults, on a fast clock: python -m tests.soak.run DAYS [SEED]"""

import greenhouse_edge  # noqa: F401  (before numpy, so that it runs on one thread as in the service)
