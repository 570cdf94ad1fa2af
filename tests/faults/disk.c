#include "faults/disk.h"

#include <errno.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/types.h>

/* <unistd.h> would redirect some of these names. */
long syscall(long number, ...);
ssize_t pwrite64(int fd, const void *bytes, size_t size, int64_t offset);
int ftruncate64(int fd, int64_t size);
int fdatasync(int fd);

static int fail(int cause) {
    errno = cause;
    return -1;
}

/* A write that fails is torn: its first half lands. */
ssize_t pwrite64(int fd, const void *bytes, size_t size, int64_t offset) {
    int cause = disk_fault(DISK_WRITE);
    long written = syscall(SYS_pwrite64, fd, bytes, cause ? size / 2 : size, offset);
    return cause ? fail(cause) : written;
}

int ftruncate64(int fd, int64_t size) {
    int cause = disk_fault(DISK_WRITE);
    return cause ? fail(cause) : (int)syscall(SYS_ftruncate, fd, size);
}

/* No test cuts the power, so none needs to wait for the disk. */
int fdatasync(int fd) {
    (void)fd;
    int cause = disk_fault(DISK_SYNC);
    return cause ? fail(cause) : 0;
}
