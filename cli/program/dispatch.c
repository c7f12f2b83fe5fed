#include "program/dispatch.h"

#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "columns/feature_inputs.h"
#include "commands/commands.h"
#include "files/output.h"
#include "program/flags.h"
#include "program/handover.h"
#include "program/signals.h"
#include "table/formats.h"
#include "terminal/messages.h"

static const command *const commands[] = {
    &fit_command,   &transform_command, &inspect_command, &audit_command,      &history_command,
    &merge_command, &evaluate_command,  &export_command,  &plain_table_command};

enum { EXIT_BAD_DATA = 1, EXIT_BAD_USAGE = 2, EXIT_FAILED_AUDIT = 3 };

static void print_overview(FILE *stream) {
    fputs("Usage: catenc COMMAND [OPTION...]\n\n"
          "Turns the categorical columns of a CSV or Parquet table into numbers.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i]->purpose)
            fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->purpose);
    fputs("\nExamples:\n"
          "  catenc fit train.csv -f 'count(shop)' 'target(city)' --target returned -o m.catenc\n"
          "  catenc transform m.catenc new.csv -o new-encoded.csv\n"
          "  catenc inspect m.catenc\n\n"
          "catenc COMMAND --help lists a command's options; catenc --version shows the version.\n"
          "The exit status is 0 on success, 1 for bad data, 2 for bad usage and 3 for a failed "
          "audit.\n",
          stream);
}

static void print_version(void) {
    printf("catenc %s\n", catenc_version());
}

static catenc_status find_command(const char *name, const command **found, catenc_error *error) {
    suggestion nearest = {.word = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        *found = commands[i];
        if (strcmp(name, commands[i]->name) == 0)
            return CATENC_OK;
        ce_suggestion_offer(&nearest, commands[i]->name);
    }
    if (nearest.best)
        return FAIL(error, CATENC_BAD_USAGE, "there is no command %s; did you mean %s?",
                    ce_quote_name(name).text, nearest.best);
    return FAIL(error, CATENC_BAD_USAGE, "there is no command %s; see catenc --help",
                ce_quote_name(name).text);
}

static catenc_status run_parsed(const command *chosen, char **words, const arguments *parsed,
                                catenc_error *error) {
    bool has_parquet;
    TRY(formats_check(chosen, parsed, &has_parquet, error));
    if (!has_parquet || parsed->parquet)
        return chosen->run(parsed, error);
    /* NumPy would start threads as it loads, for algebra that this run never does. */
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    return hand_over("catenc._parquet.command", words, "Parquet", "parquet", error);
}

static catenc_status run_command(const command *chosen, int count, char **words,
                                 const parquet_library *parquet, catenc_error *error) {
    if (chosen->module)
        return hand_over(chosen->module, words + 1, chosen->name, chosen->extra, error);
    arguments parsed;
    catenc_status status = arguments_parse(chosen, count, words, &parsed, error);
    parsed.parquet = parquet;
    if (status == CATENC_OK && flag_value(&parsed, FLAG_HELP))
        command_print_help(chosen, stdout);
    else if (status == CATENC_OK && flag_value(&parsed, FLAG_VERSION))
        print_version();
    else if (status == CATENC_OK)
        status = run_parsed(chosen, words, &parsed, error);
    arguments_free(&parsed);
    return status;
}

static catenc_status run(int count, char **words, const parquet_library *parquet,
                         catenc_error *error) {
    const char *first = words[0];
    const command *chosen;
    if (strcmp(first, "--version") == 0) {
        print_version();
    } else if (strcmp(first, "help") != 0 && strcmp(first, "--help") != 0 &&
               strcmp(first, "-h") != 0) {
        TRY(find_command(first, &chosen, error));
        TRY(run_command(chosen, count, words, parquet, error));
    } else if (count > 1) {
        TRY(find_command(words[1], &chosen, error));
        TRY(run_command(chosen, 2, (char *[]){words[1], (char[]){"--help"}, NULL}, parquet, error));
    } else {
        print_overview(stdout);
    }
    return fflush(stdout) == 0 ? CATENC_OK : FAIL_SYSTEM(error, "write", "standard output");
}

/* A file that took the number of a closed stream would be sent its rows or messages. Each stand-in
 * is opened the wrong way round, so that to use it still fails. */
static void fill_standard_descriptors(void) {
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        if (fcntl(number, F_GETFD) < 0)
            open("/dev/null", number == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int program_run(int count, char **words, const parquet_library *parquet) {
    if (count < 2) {
        print_overview(stderr);
        return EXIT_BAD_USAGE;
    }
    /* Text is UTF-8 whatever the user's locale. This gives its letter case and its width. */
    setlocale(LC_CTYPE, "C.UTF-8");
    fill_standard_descriptors();
    signals_handle();
    catenc_error error;
    catenc_status status = run(count - 1, words + 1, parquet, &error);
    if (status == CATENC_OK || is_closed_pipe(status, &error))
        return 0;

    input_columns_advise(&error);
    print_message("error", error.message);
    if (status == AUDIT_FAILED)
        return EXIT_FAILED_AUDIT;
    return status == CATENC_BAD_USAGE ? EXIT_BAD_USAGE : EXIT_BAD_DATA;
}
