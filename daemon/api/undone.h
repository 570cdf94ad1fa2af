/* Marks a repeated reply whose call a restore has since taken back. */
#ifndef COPPICE_API_UNDONE_H
#define COPPICE_API_UNDONE_H

#include "base/buffer.h"

/* Adds a warning to each answer in `reply`: an object, an array of them, or lines of them. Whatever
 * else it holds is left as it is. */
void undone_warn(Buffer *reply);

#endif
