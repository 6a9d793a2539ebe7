# scripts/fuzz turns this on, with clang and the sanitizers for the whole tree. Otherwise the targets are only
# declared, for the linter.
option(SPVGUARD_FUZZ "Link the fuzz targets with libFuzzer" OFF)
find_package(ZLIB REQUIRED)

function(spvguard_fuzzer name)
  if(SPVGUARD_FUZZ)
    add_executable(fuzz_${name} ${name}.cpp)
    target_compile_options(fuzz_${name} PRIVATE -O1)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${name}.cpp)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
endfunction()

spvguard_fuzzer(spirv spvguard_core)
spvguard_fuzzer(settings spvguard_settings)
spvguard_fuzzer(foz spvguard_core nlohmann_json::nlohmann_json ZLIB::ZLIB b64_library)
target_sources(fuzz_spirv PRIVATE spirv_mutator.cpp)
target_sources(fuzz_foz PRIVATE ${PROJECT_SOURCE_DIR}/cli/modules/fossilize.cpp
                                ${PROJECT_SOURCE_DIR}/cli/common/base64.cpp)

if(SPVGUARD_FUZZ)
  # Tracing each comparison in the search for the nearest name would take most of the settings target's time.
  set_source_files_properties(${PROJECT_SOURCE_DIR}/layer/os/text.cpp TARGET_DIRECTORY spvguard_os
                              PROPERTIES COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
endif()
