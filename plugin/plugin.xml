<library path="ricci_planner_plugin">
  <class type="ricci_planner_ros::RicciPlanner" base_class_type="nav2_core::GlobalPlanner">
    <description>Plans on the costmap and on where the robot has been. Each path is certified.</description>
  </class>
</library>
