"""From the pose graphs that SLAM systems publish to a trajectory with times."""
