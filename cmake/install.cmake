# The program, its man page, the libraries, the headers, and the files by which pkg-config and
# CMake find them.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/catenc)

if(CATENC_BUILD_PROGRAM)
    install(TARGETS catenc)
    install(FILES docs/catenc.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
install(TARGETS catenc_shared catenc_static EXPORT catenc-targets)
install(DIRECTORY include/catenc TYPE INCLUDE)

install(EXPORT catenc-targets NAMESPACE catenc:: DESTINATION ${package_folder})
write_basic_package_version_file(catenc-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/catenc-config.cmake ${PROJECT_BINARY_DIR}/catenc-config-version.cmake
        DESTINATION ${package_folder})

# Paths are relative to the .pc file itself, so the prefix may be chosen when installing.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(pc_private_libraries ${core_libraries})
list(TRANSFORM pc_private_libraries REPLACE "^.*/lib([^/.]+)\\.[^/]*$" "\\1")
list(TRANSFORM pc_private_libraries PREPEND -l)
list(JOIN pc_private_libraries " " pc_private_libraries)
configure_file(cmake/catenc.pc.in catenc.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/catenc.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
