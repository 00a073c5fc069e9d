"""Generated worlds, a simulated robot, and the truth that paths are judged by."""
