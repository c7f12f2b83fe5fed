/* The commands, a file each. One is its help, its flags, and the function that runs it. It leaves
 * formats to table/, and gives the core nothing but batches and options. */
#ifndef CATENC_CLI_COMMANDS_COMMANDS_H
#define CATENC_CLI_COMMANDS_COMMANDS_H

#include "program/flags.h"

extern const command fit_command, transform_command, inspect_command, audit_command,
    history_command, merge_command, evaluate_command, export_command, plain_table_command;

#endif
