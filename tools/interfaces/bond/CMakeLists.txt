cmake_minimum_required(VERSION 3.20)
project(bond)
set(USES std_msgs)
include(../generate.cmake)
