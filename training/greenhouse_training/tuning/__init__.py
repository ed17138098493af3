"""The real controller against a simulated house, and gains from that."""
