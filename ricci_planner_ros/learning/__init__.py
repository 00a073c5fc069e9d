"""What skills and policies share: small networks that train in JAX, and run in numpy."""
