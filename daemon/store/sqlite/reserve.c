#include "store/sqlite/reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { BLOCK_BYTES = 4096 };

Reserve reserve_in(int fd) {
    struct stat about;
    return (Reserve){fd, fstat(fd, &about) == 0 ? (uint64_t)about.st_size : 0};
}

uint64_t reserve_reach(const Reserve *reserve) {
    struct statvfs disk;
    bool known = fstatvfs(reserve->fd, &disk) == 0;
    return reserve->held + (known ? disk.f_bavail * disk.f_frsize : 0);
}

bool reserve_grow(Reserve *reserve, uint64_t bytes) {
    /* Quotas and root's own blocks make the free space uncertain, so it is found by trying. */
    for (uint64_t step = bytes; reserve->held < bytes;) {
        step = step < bytes - reserve->held ? step : bytes - reserve->held;
        if (fallocate(reserve->fd, 0, (off_t)reserve->held, (off_t)step) == 0) {
            reserve->held += step;
        } else if (errno != ENOSPC && errno != EDQUOT) {
            return true;
        } else if (ftruncate(reserve->fd, (off_t)reserve->held) != 0 || step <= BLOCK_BYTES) {
            return false; /* a failed allocation can keep a part, hence the cut */
        } else {
            step /= 2;
        }
    }
    return true;
}

void reserve_shrink(Reserve *reserve, uint64_t bytes) {
    if (reserve->held > bytes && ftruncate(reserve->fd, (off_t)bytes) == 0) {
        reserve->held = bytes;
    }
}
