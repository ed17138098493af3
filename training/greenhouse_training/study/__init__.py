"""The comparison of Elman and feed-forward networks, as the paper made it."""
