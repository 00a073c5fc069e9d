# Generates every definition in the including package. USES lists the packages they refer to.
foreach(package ament_cmake rosidl_default_generators ${USES})
  find_package(${package} REQUIRED)
endforeach()
file(GLOB definitions RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${definitions} DEPENDENCIES ${USES})
ament_package()
