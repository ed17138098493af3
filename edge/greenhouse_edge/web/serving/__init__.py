"""The server, its addresses and its threads."""
