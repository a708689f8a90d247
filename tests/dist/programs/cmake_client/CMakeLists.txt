# Links version.c in each way that Intel's package allows, as C and as C++.
cmake_minimum_required(VERSION 3.20)
project(client C CXX)

find_package(Pti REQUIRED)
# Two parts of one project may each ask for it.
find_package(Pti 1.2 REQUIRED)

# Kineto links the file, which it looks for beside the target's include folder.
get_target_property(include Pti::pti_view INTERFACE_INCLUDE_DIRECTORIES)
find_library(library NAMES pti_view PATHS "${include}/../lib" NO_DEFAULT_PATH REQUIRED)

configure_file(../version.c version.c COPYONLY)
configure_file(../version.c version.cpp COPYONLY)
foreach(language c cpp)
  set(source "${CMAKE_BINARY_DIR}/version.${language}")
  foreach(target pti_view pti pti_all)
    add_executable(${target}_${language} "${source}")
    target_link_libraries(${target}_${language} Pti::${target})
  endforeach()
  add_executable(kineto_${language} "${source}")
  target_include_directories(kineto_${language} PRIVATE "${include}")
  target_link_libraries(kineto_${language} "${library}")
endforeach()
