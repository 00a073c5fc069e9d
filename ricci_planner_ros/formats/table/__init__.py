"""Text tables and .npy arrays of positions."""
