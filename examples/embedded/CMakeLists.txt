# cmake -B build && cmake --build build && build/square
cmake_minimum_required(VERSION 3.20)
project(square C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBCMRT REQUIRED IMPORTED_TARGET libcmrt)
find_program(CMRT cmrt REQUIRED)

add_custom_command(OUTPUT square_isa.c
  COMMAND ${CMRT} build ${CMAKE_CURRENT_SOURCE_DIR}/square.cm -o square_isa.c --symbol square_isa --depfile square_isa.d
  DEPENDS square.cm
  DEPFILE square_isa.d
  VERBATIM)

add_executable(square main.c square_isa.c)
target_link_libraries(square PRIVATE PkgConfig::LIBCMRT)
