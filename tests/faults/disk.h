/* Stands between SQLite and the disk. Linking disk.c replaces the C library's calls. */
#ifndef COPPICE_TESTS_DISK_H
#define COPPICE_TESTS_DISK_H

typedef enum { DISK_WRITE, DISK_SYNC } DiskCall;

/* The program defines this. It gives the errno with which the call is to fail, or 0. */
int disk_fault(DiskCall call);

#endif
