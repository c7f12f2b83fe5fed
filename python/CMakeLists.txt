# The extension modules. A wheel holds them and the program; the C tests' build only compiles them,
# so that the warnings and the linters cover them.
find_package(Python 3.11 REQUIRED COMPONENTS Development.Module OPTIONAL_COMPONENTS Interpreter)
if(WIN32)
    set(module_suffix .pyd)
    # The stable ABI's library serves every version of Python. CMake finds it only from 3.26 on.
    cmake_path(REPLACE_FILENAME Python_LIBRARIES python3.lib OUTPUT_VARIABLE stable_library)
    set_target_properties(Python::Module PROPERTIES
        IMPORTED_IMPLIB ${stable_library} IMPORTED_LOCATION ${stable_library})
else()
    set(module_suffix .abi3.so)
endif()

function(add_extension name folder library)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    Python_add_library(${name} MODULE ${sources})
    set_target_properties(${name} PROPERTIES SUFFIX ${module_suffix})
    target_compile_definitions(${name} PRIVATE Py_LIMITED_API=0x030B0000)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${name} PRIVATE ${library})
    if(CMAKE_SYSTEM_NAME STREQUAL Linux)
        target_link_options(${name} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
    endif()
    if(SKBUILD)
        install(TARGETS ${name} DESTINATION catenc)
    endif()
endfunction()

add_extension(_core extension catenc_static)
if(CATENC_BUILD_PROGRAM)
    add_extension(_commands commands catenc_cli) # for the program's runs on Parquet
endif()

if(SKBUILD)
    if(CATENC_BUILD_PROGRAM)
        install(TARGETS catenc DESTINATION ${SKBUILD_SCRIPTS_DIR})
    endif()
    if(CATENC_BUNDLE)
        install(DIRECTORY ${CATENC_BUNDLE}/licenses/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses/bundled)
    endif()
endif()
