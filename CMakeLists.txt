cmake_minimum_required(VERSION 3.21)

# The public header is the one place that states the version.
file(STRINGS include/catenc/catenc.h version_line REGEX "^#define CATENC_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(catenc VERSION ${version} DESCRIPTION "Categorical columns to numbers" LANGUAGES C CXX)

option(CATENC_BUILD_TESTS "Build the C tests, and treat warnings as errors" OFF)
string(COMPARE EQUAL ${CMAKE_SYSTEM_NAME} Linux is_linux)
option(CATENC_BUILD_PROGRAM "Build the command line, which is written for Linux" ${is_linux})
option(CATENC_BUILD_PYTHON "Build the Python extension" OFF)
option(CATENC_USE_LIBARCHIVE "Read compressed input with libarchive and zlib, where they are found" ON)
option(CATENC_USE_UTF8PROC "Fold Unicode text with utf8proc, where it is found" ON)
set(CATENC_BUNDLE "" CACHE PATH "For a wheel: where scripts/libraries.sh put its libraries")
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

list(PREPEND CMAKE_PREFIX_PATH ${CATENC_BUNDLE})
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
if(WIN32)
    # Its own objects, or whatever links the static library would export them too.
    add_library(catenc_shared SHARED ${core_sources})
    target_include_directories(catenc_shared PRIVATE
        $<TARGET_PROPERTY:catenc_objects,INCLUDE_DIRECTORIES>)
    target_compile_definitions(catenc_shared PRIVATE
        $<TARGET_PROPERTY:catenc_objects,COMPILE_DEFINITIONS> CATENC_BUILDING_DLL)
else()
    add_library(catenc_shared SHARED $<TARGET_OBJECTS:catenc_objects>)
endif()
foreach(library catenc_static catenc_shared)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME catenc)
    target_include_directories(${library} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${library} PRIVATE ${core_libraries} Threads::Threads)
endforeach()
# Programs linked against any release look for libcatenc.so.0, so that does not follow the version.
set_target_properties(catenc_shared PROPERTIES
    EXPORT_NAME catenc VERSION ${PROJECT_VERSION} SOVERSION 0)
add_library(catenc::catenc ALIAS catenc_shared)
add_library(catenc::catenc_static ALIAS catenc_static)

# ---- The command line ----

if(CATENC_BUILD_PROGRAM)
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
        if(CATENC_BUNDLE) # a static libarchive does not bring what it needs
            target_link_directories(catenc_cli PUBLIC ${CATENC_BUNDLE}/lib)
            target_link_libraries(catenc_cli PUBLIC bz2 lzma zstd)
        endif()
    endif()

    add_executable(catenc cli/main.c)
    target_link_libraries(catenc PRIVATE catenc_cli)
endif()

if(CATENC_BUILD_PYTHON)
    add_subdirectory(python)
endif()
if(SKBUILD)
    set_target_properties(catenc_shared PROPERTIES EXCLUDE_FROM_ALL ON)
else()
    include(cmake/install.cmake)
endif()

# ---- Benchmarks, examples and tests ----

add_executable(row_latency EXCLUDE_FROM_ALL bench/row_latency.c)
target_link_libraries(row_latency PRIVATE catenc_static m)

if(CATENC_BUILD_TESTS)
    add_executable(encode examples/encode.c)
    target_link_libraries(encode PRIVATE catenc_shared)
    enable_testing()
    set(tested_library catenc_static $<TARGET_NAME_IF_EXISTS:catenc_cli>)
    add_subdirectory(tests/c)
    add_subdirectory(tests/fuzz)
endif()
