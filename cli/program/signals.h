/* Every signal that would end the run, and can be caught, first removes the run's own files.
 * Change the list of them only while no other thread runs. */
#ifndef CATENC_CLI_PROGRAM_SIGNALS_H
#define CATENC_CLI_PROGRAM_SIGNALS_H

/* Call once, before any file is made. */
void signals_handle(void);

/* The path is borrowed until it is forgotten. NULL is harmless. */
void signals_remove(const char *path);
void signals_forget(const char *path);

#endif
