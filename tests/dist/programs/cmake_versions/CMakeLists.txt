# Prints whether each of REQUESTS finds Pti, and whether it finds a package with CMake's own rule.
cmake_minimum_required(VERSION 3.20)
project(versions NONE)

set(model "${CMAKE_BINARY_DIR}/model")
set(CMAKE_SIZEOF_VOID_P 8)
find_package(Pti REQUIRED)
include(CMakePackageConfigHelpers)
write_basic_package_version_file("${model}/ModelConfigVersion.cmake"
  VERSION ${Pti_VERSION} COMPATIBILITY SameMinorVersion)
file(TOUCH "${model}/ModelConfig.cmake")

foreach(request IN LISTS REQUESTS)
  separate_arguments(words UNIX_COMMAND "${request}")
  find_package(Pti ${words} QUIET)
  find_package(Model ${words} QUIET PATHS "${model}")
  message(STATUS "${request}: ${Pti_FOUND} ${Model_FOUND}")
endforeach()
