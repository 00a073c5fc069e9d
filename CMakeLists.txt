# For colcon. pip uses setup.py, and builds no plugin.
cmake_minimum_required(VERSION 3.16)
project(ricci_planner_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

ament_python_install_package(${PROJECT_NAME} SCRIPTS_DESTINATION lib/${PROJECT_NAME})
install(
  DIRECTORY behavior_trees config launch worlds
  DESTINATION share/${PROJECT_NAME}
  PATTERN __pycache__ EXCLUDE
)

find_package(nav2_core QUIET)
if(nav2_core_FOUND)
  if(NOT CMAKE_BUILD_TYPE)  # Each request copies the costmap, which is slow unoptimised.
    set(CMAKE_BUILD_TYPE Release)
  endif()
  set(dependencies ament_index_cpp nav2_core nav2_costmap_2d pluginlib rclcpp)
  foreach(dependency IN LISTS dependencies)
    find_package(${dependency} REQUIRED)
  endforeach()
  add_library(ricci_planner_plugin SHARED plugin/ricci_planner.cpp)
  target_compile_features(ricci_planner_plugin PRIVATE cxx_std_17)
  target_compile_options(ricci_planner_plugin PRIVATE -Wall -Wextra)
  if(TARGET nav2_core::nav2_core)  # from Kilted on
    target_link_libraries(ricci_planner_plugin
      ament_index_cpp::ament_index_cpp nav2_core::nav2_core nav2_costmap_2d::nav2_costmap_2d_core
      pluginlib::pluginlib rclcpp::rclcpp
    )
  else()
    ament_target_dependencies(ricci_planner_plugin ${dependencies})
  endif()
  install(TARGETS ricci_planner_plugin LIBRARY DESTINATION lib)
  pluginlib_export_plugin_description_file(nav2_core plugin/plugin.xml)
else()
  message(STATUS "Nav2 was not found, so the planner plugin is not built")
endif()

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test TIMEOUT 3600 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()

ament_package()
