"""A global planner that needs no map."""
