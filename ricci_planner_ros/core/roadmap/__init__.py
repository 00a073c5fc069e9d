"""Stage 4: the two-level graph of proven steps, and the search for a seed."""
