# For the robot in the Gazebo worlds.
/**:
  ros__parameters:
    robot_radius: 0.2
    scan_inf_is_free: true  # Gazebo's laser reports open space as +inf
    allow_unknown: true  # take any goal at once, and advance as the laser confirms the way
