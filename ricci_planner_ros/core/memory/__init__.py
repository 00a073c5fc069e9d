"""Stage 1: what has been learned, how it gets in, and how it is saved."""
