# find_package(Pti), with the targets of Intel's package.

# Through any link to this folder, such as /lib for /usr/lib.
get_filename_component(_pti_here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_pti_prefix "${_pti_here}/../../.." ABSOLUTE)

if(NOT TARGET Pti::pti_view)
  add_library(Pti::pti_view SHARED IMPORTED)
  # One include folder only: PyTorch's Kineto looks for the library in <that folder>/../lib.
  set_target_properties(Pti::pti_view PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_pti_prefix}/include")
  if(WIN32)
    set_target_properties(Pti::pti_view PROPERTIES
      IMPORTED_LOCATION "${_pti_prefix}/bin/pti_view-1.dll"
      IMPORTED_IMPLIB "${_pti_prefix}/lib/pti_view-1.lib")
  else()
    set_target_properties(Pti::pti_view PROPERTIES
      IMPORTED_LOCATION "${_pti_prefix}/lib/libpti_view.so.1"
      IMPORTED_SONAME libpti_view.so.1)
  endif()

  # Here the whole API is in one library.
  foreach(_pti_target Pti::pti Pti::pti_all)
    add_library(${_pti_target} INTERFACE IMPORTED)
    set_target_properties(${_pti_target} PROPERTIES
      INTERFACE_LINK_LIBRARIES Pti::pti_view
      INTERFACE_INCLUDE_DIRECTORIES "${_pti_prefix}/include")
  endforeach()
endif()

unset(_pti_here)
unset(_pti_prefix)
