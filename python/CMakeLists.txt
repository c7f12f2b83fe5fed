# The extension module. A wheel holds it and the program; the C tests' build only compiles it, so
# that the warnings and the linters cover it.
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

file(GLOB extension_sources CONFIGURE_DEPENDS extension/*.c)
Python_add_library(_core MODULE ${extension_sources})
set_target_properties(_core PROPERTIES SUFFIX ${module_suffix})
target_compile_definitions(_core PRIVATE Py_LIMITED_API=0x030B0000)
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(_core PRIVATE catenc_static)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
endif()

if(SKBUILD)
    install(TARGETS _core DESTINATION catenc)
    if(CATENC_BUILD_PROGRAM)
        install(TARGETS catenc DESTINATION ${SKBUILD_SCRIPTS_DIR})
    endif()
    if(CATENC_BUNDLE)
        install(DIRECTORY ${CATENC_BUNDLE}/licenses/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses/bundled)
    endif()
endif()
