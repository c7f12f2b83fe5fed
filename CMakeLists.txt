cmake_minimum_required(VERSION 3.21)

# The public header is the one place that states the version.
file(STRINGS include/catenc/catenc.h version_line REGEX "^#define CATENC_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(catenc VERSION ${version} DESCRIPTION "Categorical columns to numbers" LANGUAGES C CXX)

option(CATENC_BUILD_TESTS "Build the C tests, and treat warnings as errors" OFF)
option(CATENC_BUILD_PYTHON "Build the Python extension" OFF)
option(CATENC_USE_LIBARCHIVE "Read compressed input with libarchive and zlib, where they are found" ON)
option(CATENC_USE_UTF8PROC "Fold Unicode text with utf8proc, where it is found" ON)
set(CATENC_SANITIZE "" CACHE STRING "A value for -fsanitize, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
# Fused multiply-adds would give other bits on other processors.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow)
if(CATENC_BUILD_TESTS)
    add_compile_options(-Werror -UNDEBUG) # a test build asserts the invariants
endif()
if(CATENC_SANITIZE)
    add_compile_options(-fsanitize=${CATENC_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${CATENC_SANITIZE})
endif()

include(GNUInstallDirs)
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# ---- The library ----

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
add_library(catenc_objects OBJECT ${core_sources})
target_include_directories(catenc_objects PRIVATE include src)
target_link_libraries(catenc_objects PRIVATE Threads::Threads)

# Named outright, so that a project which enables only C can link the static library.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER cxx_runtime INCLUDE REGEX "c\\+\\+")
set(core_libraries ${cxx_runtime} m)

if(CATENC_USE_UTF8PROC)
    find_path(UTF8PROC_INCLUDE_DIR utf8proc.h)
    find_library(UTF8PROC_LIBRARY utf8proc)
    if(UTF8PROC_INCLUDE_DIR AND UTF8PROC_LIBRARY)
        target_compile_definitions(catenc_objects PRIVATE CATENC_HAVE_UTF8PROC)
        target_include_directories(catenc_objects SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})
        list(PREPEND core_libraries ${UTF8PROC_LIBRARY})
    endif()
endif()

add_library(catenc_static STATIC $<TARGET_OBJECTS:catenc_objects>)
add_library(catenc_shared SHARED $<TARGET_OBJECTS:catenc_objects>)
foreach(library catenc_static catenc_shared)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME catenc)
    target_include_directories(${library} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${library} PRIVATE ${core_libraries} Threads::Threads)
endforeach()
set_target_properties(catenc_shared PROPERTIES
    EXPORT_NAME catenc VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
add_library(catenc::catenc ALIAS catenc_shared)
add_library(catenc::catenc_static ALIAS catenc_static)

# ---- The command line ----

# All but main is a library, so that the C tests can reach the CSV code.
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
list(REMOVE_ITEM cli_sources ${PROJECT_SOURCE_DIR}/cli/main.c)
add_library(catenc_cli STATIC ${cli_sources})
target_include_directories(catenc_cli PUBLIC cli src)
target_link_libraries(catenc_cli PUBLIC catenc_static Threads::Threads m)

if(CATENC_USE_LIBARCHIVE)
    find_package(LibArchive QUIET)
    find_package(ZLIB QUIET)
    if(LibArchive_FOUND AND ZLIB_FOUND)
        target_compile_definitions(catenc_cli PUBLIC CATENC_HAVE_LIBARCHIVE)
        target_link_libraries(catenc_cli PUBLIC LibArchive::LibArchive ZLIB::ZLIB)
    endif()
endif()

add_executable(catenc cli/main.c)
target_link_libraries(catenc PRIVATE catenc_cli)

if(CATENC_BUILD_PYTHON)
    add_subdirectory(python)
endif()
if(NOT SKBUILD)
    include(cmake/install.cmake)
endif()

# ---- Benchmarks, examples and tests ----

add_executable(row_latency EXCLUDE_FROM_ALL bench/row_latency.c)
target_link_libraries(row_latency PRIVATE catenc_static m)

if(CATENC_BUILD_TESTS)
    add_executable(encode examples/encode.c)
    target_link_libraries(encode PRIVATE catenc_shared)
    enable_testing()
    add_subdirectory(tests/c)
    add_subdirectory(tests/fuzz)
endif()
