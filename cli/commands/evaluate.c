/* catenc evaluate, which python/catenc/_evaluate_command.py carries out. */
#include "program/handover.h"
#include "program/options.h"

static catenc_status run_in_python(char **words, catenc_error *error) {
    return hand_over("catenc._evaluate_command", words + 1, "evaluate", "report", error);
}

const command evaluate_command = {
    .name = "evaluate",
    .purpose = "score encodings on seen, rare and unseen categories",
    .hand_over = run_in_python,
};
