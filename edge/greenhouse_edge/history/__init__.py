"""Past samples: the SQLite store and the history CSV."""
