# Gives catenc::catenc (shared) and catenc::catenc_static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/catenc-targets.cmake)
