"""Showing the present state: the status page, the terminal, Prometheus and Home Assistant."""
