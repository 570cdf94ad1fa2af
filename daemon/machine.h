/* What the machine, or the container, lets this process use. */
#ifndef COPPICE_MACHINE_H
#define COPPICE_MACHINE_H

#include <stddef.h>

/* Both follow the tightest limit of the process's cgroups, of either version. `root` is the folder
 * that holds proc/ and sys/: "", unless a test lays out its own. */
unsigned machine_cores(const char *root);
size_t machine_memory(const char *root);

/* Raises the limit on open files as far as it goes, and returns it. */
size_t machine_raise_file_limit(void);

#endif
