"""Small pieces of arithmetic that the rules are written in."""

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def clamp(value: float, low: float = 0.0, high: float = 1.0) -> float:
    return min(max(value, low), high)


def ramp(value: float, zero_at: float, one_at: float) -> float:
    """0 up to the first point, 1 from the second, and a straight line between. The first may be the greater."""
    return clamp((value - zero_at) / (one_at - zero_at))


def smoothed(before: float, value: float, seconds: float, memory_seconds: float) -> float:
    """One step of a moving average."""
    return before + (value - before) * seconds / (seconds + memory_seconds)
