# A project outside ours, which guards its shaders as it is built.
cmake_minimum_required(VERSION 3.25)
project(engine CXX)

find_package(spvguard 0.1 REQUIRED)
add_executable(bake bake.cpp)
target_link_libraries(bake PRIVATE spvguard::core)
