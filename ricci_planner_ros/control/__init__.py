"""The path follower, as pure functions of pose and path."""
