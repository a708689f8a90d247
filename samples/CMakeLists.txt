# The samples as a project of your own, against an installed pti-rs:
#   . PREFIX/env/vars.sh && cmake -S samples -B build && cmake --build build
# On Windows, the first step is `call PREFIX\env\vars.bat`.
# Each is built if what it needs is found. CC=icx and CXX=icpx add those on OpenMP and SYCL.

cmake_minimum_required(VERSION 3.20)
project(pti_samples C CXX)
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)

find_package(Pti 1.2 REQUIRED)
find_package(Threads REQUIRED)
if(MSVC)
  # The samples use standard C, such as fopen.
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
endif()

# add_sample(NAME EXTENSION [INCLUDE folder] [FLAGS ...] [LIBRARIES ...] [KERNELS file] [UNPROFILED])
function(add_sample name extension)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "UNPROFILED" "INCLUDE;KERNELS" "FLAGS;LIBRARIES")
  add_executable(${name} ${name}/${name}.${extension})
  target_include_directories(${name} SYSTEM PRIVATE ${ARG_INCLUDE})
  target_compile_options(${name} PRIVATE ${ARG_FLAGS})
  target_link_options(${name} PRIVATE ${ARG_FLAGS})
  target_link_libraries(${name} PRIVATE Threads::Threads ${ARG_LIBRARIES})
  if(NOT ARG_UNPROFILED)
    target_link_libraries(${name} PRIVATE Pti::pti_view)
  endif()
  if(ARG_KERNELS)
    set(kernels "${CMAKE_CURRENT_SOURCE_DIR}/${ARG_KERNELS}")
    add_custom_command(OUTPUT ${name}.spv DEPENDS "${kernels}" VERBATIM
      COMMAND "${SPIRV_AS}" --target-env spv1.2 "${kernels}" -o ${name}.spv)
    target_sources(${name} PRIVATE ${name}.spv)
    # A sample reads its kernels from beside itself, wherever the generator has put it.
    add_custom_command(TARGET ${name} POST_BUILD VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E copy_if_different ${name}.spv "$<TARGET_FILE:${name}>.spv")
  endif()
endfunction()

# The Level Zero SDK for Windows sets this variable.
set(sdk ENV LEVEL_ZERO_V1_SDK_PATH)
find_path(LEVEL_ZERO_INCLUDE level_zero/ze_api.h PATHS ${sdk} PATH_SUFFIXES include)
find_library(LEVEL_ZERO NAMES ze_loader libze_loader.so.1 PATHS ${sdk} PATH_SUFFIXES lib)
find_program(SPIRV_AS spirv-as)
if(LEVEL_ZERO_INCLUDE AND LEVEL_ZERO AND SPIRV_AS)
  set(level_zero INCLUDE "${LEVEL_ZERO_INCLUDE}" LIBRARIES "${LEVEL_ZERO}")
  add_sample(callback c ${level_zero})
  add_sample(vec_sqadd c ${level_zero} KERNELS vec_sqadd/vec_sqadd.spvasm)
  foreach(name engine_activity metrics_perf metrics_scope pc_sampling)
    add_sample(${name} c ${level_zero} KERNELS workload.spvasm)
  endforeach()
  # It has no profiler: run it under pti-trace.
  add_sample(plain c ${level_zero} KERNELS workload.spvasm UNPROFILED)
else()
  message(STATUS "No Level Zero samples: they need its headers and loader, and spirv-as "
                 "(libze-dev and spirv-tools on Debian and Ubuntu)")
endif()

if(CMAKE_C_COMPILER_ID STREQUAL "IntelLLVM")
  add_sample(omp_vec_add c FLAGS -fiopenmp -fopenmp-targets=spir64)
else()
  message(STATUS "No OpenMP sample: it needs CC=icx")
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM")
  foreach(name dpc_gemm dpc_gemm_threaded metrics_iso3dfd_dpcpp vector_sq_add view_record_versioned)
    add_sample(${name} cpp FLAGS -fsycl)
  endforeach()
else()
  message(STATUS "No SYCL samples: they need CXX=icpx")
endif()

find_path(ONEMKL_INCLUDE oneapi/mkl/blas.hpp)
if(ONEMKL_INCLUDE AND CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM")
  # Intel's wheels have only the versioned names.
  foreach(part sycl_blas.so.5 intel_ilp64.so.2 sequential.so.2 core.so.2)
    string(REGEX REPLACE "\\..*" "" stem ${part})
    find_library(ONEMKL_${stem} NAMES mkl_${stem} libmkl_${part} REQUIRED)
    list(APPEND onemkl "${ONEMKL_${stem}}")
  endforeach()
  add_sample(onemkl_gemm cpp INCLUDE "${ONEMKL_INCLUDE}" FLAGS -fsycl -DMKL_ILP64 LIBRARIES ${onemkl})
else()
  message(STATUS "No oneMKL sample: it needs oneMKL and CXX=icpx")
endif()

find_path(ONECCL_INCLUDE oneapi/ccl.hpp)
find_library(ONECCL NAMES libccl.so.1 ccl)
if(ONECCL_INCLUDE AND ONECCL)
  add_sample(itt_ccl cpp INCLUDE "${ONECCL_INCLUDE}" LIBRARIES "${ONECCL}")
else()
  message(STATUS "No oneCCL sample: it needs oneCCL")
endif()
