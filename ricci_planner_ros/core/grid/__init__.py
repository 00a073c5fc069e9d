"""The sparse tiled lattice. No other code knows the size of a tile."""
