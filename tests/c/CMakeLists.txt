# Each test_*.c is a cmocka program.
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
list(FILTER support_sources EXCLUDE REGEX "allocator\\.c$")
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_include_directories(test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_link_libraries(test_support PUBLIC ${tested_library} ${CMOCKA_LIBRARY})
# The samples and the oracle run on one thread, and watching them would be most of TSan's time.
if(CATENC_SANITIZE STREQUAL "thread")
    target_compile_options(test_support PRIVATE -fno-sanitize=thread)
endif()

file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
if(NOT CATENC_BUILD_PROGRAM)
    list(FILTER test_sources EXCLUDE REGEX "test_csv_[a-z]*\\.c$")
endif()
# These are of Linux's own mappings and control groups.
if(NOT is_linux)
    list(FILTER test_sources EXCLUDE REGEX "test_(allocation|quota)\\.c$")
endif()
# These are long and start no thread, so TSan has nothing to see in them.
if(CATENC_SANITIZE STREQUAL "thread")
    list(FILTER test_sources EXCLUDE REGEX "test_(allocation|csv_chunks|stream)\\.c$")
endif()
foreach(source ${test_sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${name})
endforeach()

# Again with the portable twins of the vector kernels, which are all that other processors run.
# The twins share out work alike, so TSan has nothing more to see in them.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64" AND NOT CATENC_SANITIZE STREQUAL "thread")
    foreach(name test_history test_keys test_large_vocabulary test_oracle test_spellings)
        add_test(NAME ${name}_portable COMMAND ${name})
        set_tests_properties(${name}_portable PROPERTIES ENVIRONMENT CATENC_PORTABLE=1)
    endforeach()
endif()

if(TARGET test_allocation)
    target_sources(test_allocation PRIVATE support/allocator.c)
    target_link_options(test_allocation PRIVATE
        LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=free
        LINKER:--wrap=mmap,--wrap=mremap,--wrap=munmap)
endif()
