"""From ROS messages to scans and poses. Bags and the nodes share it; it needs no ROS."""
