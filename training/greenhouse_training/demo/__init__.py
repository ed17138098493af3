"""The whole system without hardware."""
