"""Stage 5: shorten a curve in any metric. It knows no lattice and no robot."""
