include("${CMAKE_CURRENT_LIST_DIR}/spvguard-targets.cmake")
