/* What the machine, or the container, lets this process use. */
#ifndef COPPICE_MACHINE_H
#define COPPICE_MACHINE_H

#include <stddef.h>

unsigned machine_cores(void);
size_t machine_memory(void);

/* Raises the limit on open files as far as it goes, and returns it. */
size_t machine_raise_file_limit(void);

#endif
