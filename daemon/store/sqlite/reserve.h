/* Disk space kept back in a file beside the database, for when the disk is full. The file outlasts
 * the daemon, since a start needs some space too. */
#ifndef COPPICE_STORE_SQLITE_RESERVE_H
#define COPPICE_STORE_SQLITE_RESERVE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int fd; /* -1 if there can be none */
    uint64_t held;
} Reserve;

Reserve reserve_open(const char *database_path);
void reserve_close(Reserve *reserve);

/* What it holds, and what the disk has free besides. */
uint64_t reserve_reach(const Reserve *reserve);

/* Holds at least `bytes`, or else all it can get, and then returns false. Where the file system
 * cannot set space aside, it holds nothing and returns true. */
bool reserve_grow(Reserve *reserve, uint64_t bytes);
/* Holds at most `bytes`. */
void reserve_shrink(Reserve *reserve, uint64_t bytes);

#endif
