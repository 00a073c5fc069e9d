"""The planner itself: numpy and scipy, no ROS."""
