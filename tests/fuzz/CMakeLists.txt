# Each fuzz_NAME.c is a libFuzzer program or, in other builds, a test over inputs/NAME.
add_library(fuzz_support STATIC exercise.c)
target_include_directories(fuzz_support PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_support PUBLIC ${tested_library})

set(fuzzers features files members)
if(CATENC_BUILD_PROGRAM)
    list(APPEND fuzzers csv times)
endif()
foreach(name ${fuzzers})
    add_executable(fuzz_${name} fuzz_${name}.c)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
    if(CATENC_SANITIZE MATCHES fuzzer)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    else()
        target_sources(fuzz_${name} PRIVATE replay.c)
        file(GLOB inputs CONFIGURE_DEPENDS inputs/${name}/*)
        if(name STREQUAL files)
            file(GLOB inputs CONFIGURE_DEPENDS inputs/files/*
                 ../released/*/*.model ../released/*/*.tally ../released/*/*.history)
        endif()
        add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${inputs})
    endif()
endforeach()

if(NOT CATENC_SANITIZE MATCHES "fuzzer|thread")
    add_test(NAME damaged_format_2 COMMAND fuzz_files --damage all.model all.tally all.history all.learnt
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/format2)
endif()
