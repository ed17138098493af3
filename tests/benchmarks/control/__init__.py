"""Our controller against a tuned climate computer, in houses that GreenLight simulates. See docs/planning.md."""
