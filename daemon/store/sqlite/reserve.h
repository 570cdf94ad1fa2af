/* Disk space kept back for when the disk is full, as the length of a file that holds nothing. The
 * file outlasts the daemon, since a start needs some space too. */
#ifndef COPPICE_STORE_SQLITE_RESERVE_H
#define COPPICE_STORE_SQLITE_RESERVE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int fd;
    uint64_t held;
} Reserve;

/* Borrows the descriptor. */
Reserve reserve_in(int fd);

/* What it holds, and what the disk has free besides. */
uint64_t reserve_reach(const Reserve *reserve);

/* Holds at least `bytes`, or else all it can get, and then returns false. Where the file system
 * cannot set space aside, it holds nothing and returns true. */
bool reserve_grow(Reserve *reserve, uint64_t bytes);
/* Holds at most `bytes`. */
void reserve_shrink(Reserve *reserve, uint64_t bytes);

#endif
