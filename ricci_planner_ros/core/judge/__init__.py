"""Whether the body may take each step of a path. Nothing else makes a certified `Plan`."""
