#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "options.h"

/* Looks beside this program first, as pip installs the two together. */
static catenc_status hand_over(char **words, catenc_error *error) {
    static char name[] = "catenc-evaluate";
    char path[PATH_MAX + sizeof name];
    words[0] = name;
    if (realpath("/proc/self/exe", path)) {
        setenv("CATENC_PROGRAM", path, 1);
        memcpy(strrchr(path, '/') + 1, name, sizeof name);
        execv(path, words);
    }
    execvp(name, words);
    return FAIL(error, CATENC_BAD_USAGE,
                "evaluate is part of the Python package, which is not on the PATH; run: pip "
                "install \"catenc[report]\"");
}

const command evaluate_command = {
    .name = "evaluate",
    .purpose = "score encodings on seen, rare and unseen categories",
    .hand_over = hand_over,
};
