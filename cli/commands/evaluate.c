/* catenc evaluate, which python/catenc/_evaluate_command.py carries out. */
#include "program/flags.h"

const command evaluate_command = {
    .name = "evaluate",
    .purpose = "score encodings on seen, rare and unseen categories",
    .module = "catenc._evaluate_command",
    .extra = "report",
};
