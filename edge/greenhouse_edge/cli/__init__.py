"""The `greenhouse` command."""
