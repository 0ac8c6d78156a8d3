# Enables CUDA if both the toolkit and NCCL are here. The toolkit is the one that holds the compiler.

include(${CMAKE_CURRENT_LIST_DIR}/gencode.cmake)

# The toolkit's own link stubs are the model: the loader finds the real library, by the same soname.
function(shakedown_make_nccl_link_stub file_variable)
  file(GLOB headers "${SHAKEDOWN_NCCL_INCLUDE_DIR}/nccl.h" "${SHAKEDOWN_NCCL_INCLUDE_DIR}/nccl_device/*.h")
  set(functions "")
  foreach(header IN LISTS headers)
    file(READ "${header}" text)
    string(REGEX MATCHALL "nccl[A-Z][A-Za-z0-9_]*\\(" found "${text}")
    list(APPEND functions ${found})
  endforeach()
  list(REMOVE_DUPLICATES functions)
  list(JOIN functions ") {}\nvoid " definitions)
  set(folder "${PROJECT_BINARY_DIR}/nccl_link_stub")
  file(CONFIGURE OUTPUT "${folder}/stub.cpp" CONTENT "extern \"C\" {\nvoid ${definitions}) {}\n}\n")
  add_library(shakedown_nccl_link_stub MODULE EXCLUDE_FROM_ALL "${folder}/stub.cpp")
  # Under a name that is no library's, CMake keeps its folder out of the programs' run paths.
  set_target_properties(shakedown_nccl_link_stub PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${folder}$<0:>" PREFIX "" OUTPUT_NAME nccl SUFFIX .stub CXX_VISIBILITY_PRESET default)
  target_link_options(shakedown_nccl_link_stub PRIVATE LINKER:-soname,libnccl.so.2)
  set(${file_variable} "${folder}/nccl.stub" PARENT_SCOPE)
endfunction()

# The newest instructions exist only in the targets for one GPU (sm_90a) or one family (sm_100f). The calling folder is
# compiled for these in place of the plain ones. Its PTX stays plain, for later GPUs.
function(shakedown_use_special_targets)
  foreach(special IN LISTS ARGN)
    string(REGEX MATCH "[0-9]+" plain ${special})
    string(REGEX REPLACE "arch=compute_${plain},code=sm_${plain}( |$)" "arch=compute_${special},code=sm_${special} "
      CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS}")
    list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^${plain}$" "${plain}-real;${plain}-virtual")
    list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^${plain}-real$" "${special}-real")
  endforeach()
  set(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS}" PARENT_SCOPE)
  set(CMAKE_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" PARENT_SCOPE)
endfunction()

set(from_nvidia "from NVIDIA's repository: apt-get install")
find_program(SHAKEDOWN_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  if(NOT SHAKEDOWN_NVCC)
    shakedown_missing("${SHAKEDOWN_CUDA}"
      "the CUDA back end: no nvcc found (set CUDA_HOME, or ${from_nvidia} cuda-toolkit libnccl2 libnccl-dev)")
    return()
  endif()
  set(CMAKE_CUDA_COMPILER "${SHAKEDOWN_NVCC}" CACHE FILEPATH "CUDA compiler")
endif()

# These variables are not cached, so that they do not reach a parent project.
set(follows_this_machine OFF)
if(NVCC_GENCODE)
  set(CMAKE_CUDA_ARCHITECTURES OFF)
elseif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Without a GPU to go by: Ampere and Hopper, and PTX for Turing and all that follows.
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90)
  set(follows_this_machine ON)
endif()
enable_language(CUDA)
# Unlike "native", this adds PTX for newer GPUs, and survives a driver that shows none.
if(follows_this_machine AND CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES "^[0-9]+-real")
  string(REPLACE "-real" "" CMAKE_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES_NATIVE}")
endif()
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
  shakedown_missing("${SHAKEDOWN_CUDA}"
    "the CUDA back end: ${CMAKE_CUDA_COMPILER} is CUDA ${CMAKE_CUDA_COMPILER_VERSION}, and C++20 needs 12 or later")
  return()
endif()
find_package(CUDAToolkit REQUIRED)
if(NVCC_GENCODE)
  execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
  shakedown_gencode_flags(gencode_flags "${NVCC_GENCODE}" "${known}")
  string(APPEND CMAKE_CUDA_FLAGS " ${gencode_flags}")
  if(gencode_flags MATCHES "code=sm_.*code=sm_")  # a few files would keep all other cores waiting
    string(APPEND CMAKE_CUDA_FLAGS " --threads=4 -Wno-deprecated-gpu-targets")
  endif()
endif()

set(nccl_homes ${NCCL_HOME} $ENV{NCCL_HOME})
set(nccl_places HOMES ${nccl_homes} HINTS "${CUDAToolkit_LIBRARY_DIR}/.." "${CUDAToolkit_BIN_DIR}/..")
shakedown_find_at_home(path SHAKEDOWN_NCCL_INCLUDE_DIR ${nccl_places} NAMES nccl.h)
shakedown_find_at_home(library SHAKEDOWN_NCCL_LIBRARY ${nccl_places} NAMES nccl libnccl.so.2)
if(NOT SHAKEDOWN_NCCL_INCLUDE_DIR)
  shakedown_missing("${SHAKEDOWN_CUDA}"
    "the CUDA back end: no NCCL found (set NCCL_HOME, or ${from_nvidia} libnccl2 libnccl-dev)")
  return()
endif()
if(nccl_homes)
  list(GET nccl_homes 0 nccl_home)
  if(NOT EXISTS "${nccl_home}/include/nccl.h" AND NOT EXISTS "${nccl_home}/nccl.h")
    message(WARNING "shakedown: there is no include/nccl.h in NCCL_HOME, ${nccl_home}; "
      "using the one in ${SHAKEDOWN_NCCL_INCLUDE_DIR}")
  endif()
endif()

add_library(shakedown::nccl UNKNOWN IMPORTED)
set(nccl_library "${SHAKEDOWN_NCCL_LIBRARY}")
if(NOT nccl_library)
  message(STATUS "shakedown: found NCCL's headers but no library; the programs will need libnccl.so.2 to run")
  shakedown_make_nccl_link_stub(nccl_library)
  add_dependencies(shakedown::nccl shakedown_nccl_link_stub)
endif()
set_target_properties(shakedown::nccl PROPERTIES
  IMPORTED_LOCATION "${nccl_library}" INTERFACE_INCLUDE_DIRECTORIES "${SHAKEDOWN_NCCL_INCLUDE_DIR}")

add_library(shakedown::cudart INTERFACE IMPORTED)
target_link_libraries(shakedown::cudart INTERFACE
  $<IF:$<STREQUAL:${SHAKEDOWN_CUDA_RUNTIME},Shared>,CUDA::cudart,CUDA::cudart_static>)
set(SHAKEDOWN_HAS_CUDA ON)

if(TARGET CUDA::cublas)
  set(SHAKEDOWN_HAS_CUDA_LINALG ON)
else()
  shakedown_missing(AUTO "Linpack and the probes on CUDA: no cuBLAS found (${from_nvidia} cuda-toolkit)")
endif()
