"""Stage 2: proven clearance, and the certificate of a path."""
