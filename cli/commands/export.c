/* catenc export, which python/catenc/_export/command.py carries out. */
#include "program/handover.h"
#include "program/options.h"

static catenc_status run_in_python(char **words, catenc_error *error) {
    return hand_over("catenc._export.command", words + 1, "export", NULL, error);
}

const command export_command = {
    .name = "export",
    .purpose = "write a model as an SQL script or an ONNX graph",
    .hand_over = run_in_python,
};
