"""From the stored history, the forecast and the plan to what the charts and tables draw."""
