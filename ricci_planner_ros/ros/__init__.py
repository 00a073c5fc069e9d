"""Nodes that translate between ROS 2 and the library."""
