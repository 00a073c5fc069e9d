# The settings that most robots need a look at, at their defaults. Copy this file and pass it as
# ricci_params_file. docs/parameters.md lists them all. One section serves both nodes, under any
# name or namespace; each node ignores what it does not know.
/**:
  ros__parameters:
    # The true body, in metres: one of these two. There is no default.
    # robot_radius: 0.2
    # footprint: "[[-0.2, -0.2], [0.6, -0.2], [0.6, 0.2], [-0.2, 0.2]]"
    minimum_turning_radius: 0.0  # m; 0 turns on the spot
    allow_reversing: false

    # Frames and poses.
    global_frame: map  # odom works with no localisation, but nothing is then saved
    robot_base_frame: base_link
    pose_source: tf  # or odometry, pose, pose_with_covariance: a topic in the global frame
    max_pose_stddev: 1.0  # m; learning pauses while localisation is less sure than this
    use_map: true  # if there is a map topic, its walls are hard limits

    # Memory. Without a file, what is learned ends with the node.
    memory_file: ""  # such as ~/.ros/ricci_planner/depot.ricci
    site: ""  # every SLAM run calls its frame "map", so name the place
    save_period: 60.0  # s
    max_samples: 2000000  # at the cap new ground is declined; nothing known is lost

    # Planning. -1 derives a length from robot_radius.
    min_clearance: -1.0  # m; 0.95 radii. Ask for more room here.
    tolerance: -1.0  # m; 1.25 radii, and under Nav2 at least 0.5
    max_planning_time: 5.0  # s
    allow_unknown: false  # true: advance over unproven ground as the laser confirms it

    # Sensors.
    use_scan: true  # false for a robot with no laser; otherwise it will not drive until one is heard
    scan_topics: scan  # with commas between
    cloud_topics: cloud  # depth cameras and 3-D lidars, if any
    cloud_max_height: 1.5  # m; the robot passes under anything higher
    scan_inf_is_free: false  # true only in simulation
    hit_lifetime: 30.0  # s

    # The controller, when Nav2 is not used.
    max_speed: 0.4  # m/s
    max_turn_rate: 1.5  # rad/s
    max_acceleration: 0.8  # m/s²; the base must manage it
    enable_stamped_cmd_vel: false  # true for a base that takes TwistStamped
