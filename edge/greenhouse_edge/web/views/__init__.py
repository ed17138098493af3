"""One module for each view. Each takes a `Visit`, and returns a response."""
