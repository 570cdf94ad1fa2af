#include "runtime/parts.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"

enum { WHOLE_PARTS = 16 /* a learner of no more is saved in one row */ };

bool parts_are_needed(const Tenant *tenant) {
    return tenant->learner->heap.bytes > WHOLE_PARTS * tenant->runtime->part_bytes;
}

typedef struct {
    CodecStream stream;
    Call *call;
    CheckpointRow *row;
    bool twice, failed;
    Change change;
} Saving;

static void add_next(Saving *saving, Slice bytes, Change *change) {
    CheckpointRow *row = saving->row;
    row->checksum = hash_checksum(row->checksum, bytes);
    change_add(change, &(Write){WRITE_PART, .part = {row->id, row->parts++, bytes, saving->twice}});
    saving->failed |= change->writes.failed;
}

static void commit_part(CodecStream *stream, Slice bytes) {
    Saving *saving = CONTAINER_OF(stream, Saving, stream);
    Tenant *tenant = saving->call->tenant;
    add_next(saving, bytes, &saving->change);
    if (!saving->failed && !tenant->channel.failed) {
        tenant_commit(tenant, &saving->change);
    }
    saving->change.writes.size = 0;
}

static void hold_part(CodecStream *stream, Slice bytes) {
    Saving *saving = CONTAINER_OF(stream, Saving, stream);
    add_next(saving, bytes, &saving->call->change);
}

void parts_save(Call *call, CheckpointRow *row, bool twice, Buffer *rest) {
    Tenant *tenant = call->tenant;
    Runtime *runtime = tenant->runtime;
    Saving saving = {{runtime->part_bytes, .pass = commit_part}, call, row, .twice = twice};
    /* Parts committed ahead of their learner's own row could be left with no owner. */
    if (tenant->current.seq == 0) {
        saving.stream.pass = hold_part;
        budget_make_room(&runtime->budget, call->change.writes.size + tenant->learner->heap.bytes);
    }
    row->checksum = row_checksum(row->seq, slice_of(""));
    learner_save_streamed(tenant->learner, &saving.stream, rest);
    row->checksum = hash_checksum(row->checksum, buffer_slice(rest));
    rest->failed |= saving.failed;
    change_finish(&saving.change);
}

/* The whole state, in pages that are given back as the learner grows out of them. */
typedef struct {
    CodecStream stream;
    char *bytes;
    size_t size, room;
} Image;

static bool add_part(const PartRow *row, void *context) {
    Image *image = context;
    bool fits = row->bytes.size <= image->room - image->size;
    if (fits) {
        memcpy(image->bytes + image->size, row->bytes.data, row->bytes.size);
        image->size += row->bytes.size;
    }
    return fits;
}

static void give_back(CodecStream *stream, Slice spent) {
    Image *image = CONTAINER_OF(stream, Image, stream);
    size_t page = (size_t)sysconf(_SC_PAGESIZE), start = (size_t)(spent.data - image->bytes);
    size_t first = (start + page - 1) / page, end = (start + spent.size) / page;
    if (end > first) {
        madvise(image->bytes + first * page, (end - first) * page, MADV_DONTNEED);
    }
}

static Status load_checked(Runtime *runtime, const CheckpointRow *row, Slice state,
                           CodecStream *stream, Learner **learner, Error *error) {
    if (row_checksum(row->seq, state) != row->checksum) {
        return error_set(error, STATUS_DAMAGED, "learner_damaged",
                         "the checkpoint's checksum does not match");
    }
    /* A learner that fitted the budget when it was stored can need more while it is rebuilt. */
    return learner_load_streamed(&runtime->overdraft, state, stream, learner, error);
}

Status parts_load(Runtime *runtime, uint64_t owner, const CheckpointRow *row, Learner **learner,
                  Error *error) {
    if (row->bytes <= row->state.size) {
        return load_checked(runtime, row, row->state, NULL, learner, error);
    }
    budget_make_room(&runtime->budget, row->bytes);
    Image image = {
        {runtime->part_bytes, .pass = give_back},
        mmap(NULL, row->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
        .room = row->bytes};
    if (image.bytes == MAP_FAILED) {
        return error_no_memory(error);
    }
    Status status = store_read_parts(runtime->store, owner, row->id, add_part, &image, error);
    if (status == STATUS_OK) {
        add_part(&(PartRow){.bytes = row->state}, &image);
        status = load_checked(runtime, row, (Slice){image.bytes, image.size}, &image.stream,
                              learner, error);
    }
    munmap(image.bytes, image.room);
    return status;
}
