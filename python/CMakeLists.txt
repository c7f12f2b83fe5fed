# The extension module. A wheel holds it and the program; the C tests' build only compiles it, so
# that the warnings and the linters cover it.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB extension_sources CONFIGURE_DEPENDS extension/*.c)
Python_add_library(_core MODULE ${extension_sources})
set_target_properties(_core PROPERTIES SUFFIX .abi3.so)
target_compile_definitions(_core PRIVATE Py_LIMITED_API=0x030B0000)
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(_core PRIVATE catenc_static)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
endif()

if(SKBUILD)
    install(TARGETS _core DESTINATION catenc)
    install(TARGETS catenc DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
