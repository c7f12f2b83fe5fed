/* catenc export, which python/catenc/_export/command.py carries out. */
#include "program/flags.h"

const command export_command = {
    .name = "export",
    .purpose = "write a model as an SQL script or an ONNX graph",
    .module = "catenc._export.command",
};
