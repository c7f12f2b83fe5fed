/* The features and the options of a fit, from flags to the texts that the core parses.
 *
 * The core checks them: this only gathers and quotes. */
#ifndef CATENC_CLI_PROGRAM_PLAN_TEXT_H
#define CATENC_CLI_PROGRAM_PLAN_TEXT_H

#include "program/flags.h"

/* Each appends a terminated text. */
catenc_status plan_features(const arguments *given, byte_buffer *text, catenc_error *error);
catenc_status plan_options(const arguments *given, byte_buffer *text, catenc_error *error);
/* Tells the core which of= is the target's column, if one is. */
catenc_status plan_name_target(const arguments *given, const char *features, byte_buffer *options,
                               catenc_error *error);

#endif
