cmake_minimum_required(VERSION 3.20)
project(map_msgs)
set(USES std_msgs)
include(../generate.cmake)
