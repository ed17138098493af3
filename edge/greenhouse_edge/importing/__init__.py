"""Reads users' files as history. It needs pandas, so the services never import it."""
