#include "program/handover.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"

/* The first line keeps files in the user's folder from standing in for modules. Ctrl-C waits while
 * Python starts, and then ends the imports at once: in either, Python would print a traceback. */
static const char starter[] =
    "import sys; sys.path[:] = filter(None, sys.path)\n"
    "import importlib.util, signal\n"
    "handler = signal.getsignal(signal.SIGINT)\n"
    "if callable(handler): signal.signal(signal.SIGINT, signal.SIG_DFL)\n"
    "signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])\n"
    "module, complaint = sys.argv.pop(1), sys.argv.pop(1)\n"
    "if not (importlib.util.find_spec('catenc') and importlib.util.find_spec(module)):\n"
    "    print('catenc: error:', complaint, file=sys.stderr); sys.exit(2)\n"
    "main = importlib.import_module(module).main\n"
    "signal.signal(signal.SIGINT, handler)\n"
    "sys.exit(main())\n";

/* Returns unless the package's script is in the folder. An installer names the script's Python on
 * its first line or, where that would be too long, leaves it to be found beside it. */
static void run_python_of(const char *folder, size_t length, const char **arguments) {
    char python[PATH_MAX];
    char line[PATH_MAX] = "";
    snprintf(python, sizeof python, "%.*s/catenc-evaluate", (int)length, folder);
    FILE *script = folder[0] == '/' ? fopen(python, "re") : NULL;
    if (!script)
        return;
    const bool is_named = fgets(line, sizeof line, script) && strncmp(line, "#!/", 3) == 0;
    fclose(script);
    line[strcspn(line, " \r\n")] = '\0';
    snprintf(python, sizeof python, "%.*s/python3", (int)length, folder);
    arguments[0] = is_named && strncmp(strrchr(line, '/'), "/python", 7) == 0 ? line + 2 : python;
    execv(arguments[0], (char *const *)arguments);
    arguments[0] = NULL;
}

static void run_python(const char *chosen, const char **arguments) {
    char program[PATH_MAX];
    const bool is_found = realpath("/proc/self/exe", program) != NULL;
    if (is_found)
        setenv("CATENC_PROGRAM", program, 1);
    if (!chosen || !*chosen) {
        chosen = "python3";
        if (is_found)
            run_python_of(program, (size_t)(strrchr(program, '/') - program), arguments);
        for (const char *rest = getenv("PATH"); rest && *rest; rest += strspn(rest, ":")) {
            run_python_of(rest, strcspn(rest, ":"), arguments);
            rest += strcspn(rest, ":");
        }
    }
    arguments[0] = chosen;
    execvp(chosen, (char *const *)arguments);
}

catenc_status hand_over(const char *module, char *const *words, const char *subject,
                        const char *extra, catenc_error *error) {
    char complaint[256];
    snprintf(complaint, sizeof complaint,
             "%s needs the Python package, which was not found; run: pip install \"catenc%s%s%s\", "
             "or set CATENC_PYTHON to a Python that has it",
             subject, extra ? "[" : "", extra ? extra : "", extra ? "]" : "");
    const char *const opening[] = {NULL, "-c", starter, module, complaint};
    size_t count = 0;
    while (words[count])
        count++;
    const char **arguments;
    ALLOCATE(arguments, COUNT_OF(opening) + count + 1, error);
    memcpy((void *)arguments, (const void *)opening, sizeof opening);
    memcpy((void *)(arguments + COUNT_OF(opening)), (const void *)words, count * sizeof *words);
    const char *chosen = getenv("CATENC_PYTHON");
    sigset_t interrupt;
    sigset_t before;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupt, &before);
    run_python(chosen, arguments);
    const int cause = errno;
    sigprocmask(SIG_SETMASK, &before, NULL);
    ce_release((const void *)arguments);
    if (chosen && *chosen)
        return FAIL(error, CATENC_BAD_USAGE,
                    "%s needs Python, but CATENC_PYTHON is %s, which cannot be run (%s); correct "
                    "it, or unset it",
                    subject, ce_quote_name(chosen).text, strerror(cause));
    return FAIL(error, CATENC_BAD_USAGE, "%s", complaint);
}
