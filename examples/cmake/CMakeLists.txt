cmake_minimum_required(VERSION 3.21)
project(kernels LANGUAGES CXX)
enable_testing()

# Plain clang compiles this, so that the example needs no ROCm. With ROCm, use LANGUAGES HIP instead.
add_library(kernels STATIC kernels.hip)
set_source_files_properties(kernels.hip PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-xhip")
target_compile_options(kernels PRIVATE -g -fdebug-prefix-map=${CMAKE_SOURCE_DIR}/=)
target_compile_options(kernels PRIVATE -O2 -nogpuinc -nogpulib --offload-arch=gfx90a --offload-arch=gfx1100)

include(scratchlint.cmake)
scratchlint_gate(kernels kernels.baseline OPTIONS --also lds)
