"""The ricci-planner command."""
