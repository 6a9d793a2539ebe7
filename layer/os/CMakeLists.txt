spvguard_sources(sources)
add_library(spvguard_os STATIC ${sources})
target_link_libraries(spvguard_os PUBLIC spvguard_core Threads::Threads ${CMAKE_DL_LIBS} PRIVATE utfcpp_headers)
