#include "runtime/snapshot.h"

#include "algorithms/replacements.h"
#include "base/hash.h"
#include "engine/notices.h"
#include "engine/pending.h"
#include "runtime/lineage.h"

static const char MAGIC[8] = "COPPICE\n";

/* Format 2 has a last list, of the keys whose calls a restore undid. It is written only when there
 * are some, so that a learner can still move to a daemon that has not been upgraded. Format 3 has
 * that list and two more, of notices and replacements, and is likewise written only for them. */
enum {
    FORMAT_PLAIN = 1,
    FORMAT_UNDONE_KEYS = 2,
    FORMAT_LOGS = 3,
    CHECKSUM_BYTES = 4,
    MEASURED_BYTES = 64 * 1024,
    HEAD_ROOM = 32
};

/* In the order stored. */
typedef enum {
    LIST_HISTORY,
    LIST_TRACES,
    LIST_PENDING,
    LIST_KEYS,
    LIST_UNDONE_KEYS,
    LIST_NOTICES,
    LIST_REPLACEMENTS,
    LIST_WHOLE_HISTORY /* in place of the first, for a learner that chooses */
} List;

static const List LAST_LIST[] = {[FORMAT_PLAIN] = LIST_KEYS,
                                 [FORMAT_UNDONE_KEYS] = LIST_UNDONE_KEYS,
                                 [FORMAT_LOGS] = LIST_REPLACEMENTS};

static List history_of(const Learner *learner) {
    return learner->earnings ? LIST_WHOLE_HISTORY : LIST_HISTORY;
}

static void row_codec(List list, Write *write, Codec *codec) {
    if (list == LIST_HISTORY || list == LIST_WHOLE_HISTORY) {
        write->kind = WRITE_HISTORY;
        (list == LIST_HISTORY ? history_row_codec : history_row_whole_codec)(&write->history,
                                                                             codec);
    } else if (list == LIST_TRACES) {
        write->kind = WRITE_TRACE;
        trace_row_codec(&write->trace, codec);
    } else if (list == LIST_PENDING) {
        write->kind = WRITE_PENDING;
        pending_row_codec(&write->pending, codec);
    } else if (list == LIST_NOTICES) {
        write->kind = WRITE_NOTICE;
        notice_row_codec(&write->notice, codec);
    } else if (list == LIST_REPLACEMENTS) {
        write->kind = WRITE_REPLACEMENT;
        replacement_row_codec(&write->replacement, codec);
    } else {
        write->kind = WRITE_REPLY;
        reply_row_codec(&write->reply, codec);
        write->reply.seq = list == LIST_UNDONE_KEYS ? SEQ_UNDONE : 0;
    }
}

typedef struct {
    Buffer lists, undone_keys, logs;
    uint64_t format, last_step; /* of the notices that it takes */
    Buffer undone;              /* see lineage_undone */
    List history;
} Export;

static bool add_row(List list, Write write, Buffer *out) {
    buffer_add_varint(out, true);
    row_codec(list, &write, &(Codec){.out = out});
    return !out->failed;
}

static bool add_history(const HistoryRow *row, void *context) {
    Export *export = context;
    return add_row(export->history, (Write){.history = *row}, &export->lists);
}

static bool add_trace(const TraceRow *row, void *out) {
    return add_row(LIST_TRACES, (Write){.trace = *row}, out);
}

static bool add_pending(const PendingRow *row, void *out) {
    return add_row(LIST_PENDING, (Write){.pending = *row}, out);
}

static bool add_key(const ReplyRow *row, void *context) {
    Export *export = context;
    return add_row(LIST_KEYS, (Write){.reply = *row},
                   lineage_holds(&export->undone, row->seq) ? &export->undone_keys
                                                            : &export->lists);
}

static bool add_notice(const NoticeRow *row, void *context) {
    Export *export = context;
    return row->step > export->last_step ||
           add_row(LIST_NOTICES, (Write){.notice = *row}, &export->logs);
}

static bool add_replacement(const ReplacementRow *row, void *out) {
    return add_row(LIST_REPLACEMENTS, (Write){.replacement = *row}, out);
}

/* Adds the lists that only later formats have, as far as any has a row. */
static Status gather_later(Tenant *tenant, SampleRange samples, Export *export, Error *error) {
    enum { EMPTY_LOGS = 2 };
    Store *store = tenant->runtime->store;
    Buffer *out = &export->lists, *logs = &export->logs;
    TRY(store_read_notices(store, tenant->current.id, 0, add_notice, export, error));
    buffer_add_varint(logs, false);
    TRY(store_read_replacements(store, tenant->current.id, samples, add_replacement, logs, error));
    buffer_add_varint(logs, false);
    export->format = logs->size > EMPTY_LOGS    ? FORMAT_LOGS
                     : export->undone_keys.size ? FORMAT_UNDONE_KEYS
                                                : FORMAT_PLAIN;
    if (export->format >= FORMAT_UNDONE_KEYS) {
        buffer_add_slice(out, buffer_slice(&export->undone_keys));
        buffer_add_varint(out, false);
    }
    if (export->format >= FORMAT_LOGS) {
        buffer_add_slice(out, buffer_slice(logs));
    }
    return out->failed || export->undone_keys.failed || logs->failed ? error_no_memory(error)
                                                                     : STATUS_OK;
}

static Status gather(Tenant *tenant, SampleRange samples, bool whole, Export *export,
                     Error *error) {
    Store *store = tenant->runtime->store;
    uint64_t id = tenant->current.id;
    Buffer *out = &export->lists;
    tenant_settle(tenant);
    TRY(store_read_history(store, id, samples, add_history, export, error));
    buffer_add_varint(out, false);
    TRY(store_read_traces(store, id, samples, add_trace, out, error));
    buffer_add_varint(out, false);
    TRY(whole ? store_read_pending(store, id, slice_of(""), add_pending, out, error) : STATUS_OK);
    buffer_add_varint(out, false);
    if (whole) {
        TRY(lineage_undone(tenant, tenant->current.seq, &export->undone, error));
        TRY(store_read_replies(store, id, slice_of(""), add_key, export, error));
    }
    buffer_add_varint(out, false);
    return gather_later(tenant, samples, export, error);
}

typedef struct {
    CodecStream stream;
    uint64_t size;
} Measure;

static void count_part(CodecStream *stream, Slice bytes) {
    CONTAINER_OF(stream, Measure, stream)->size += bytes.size;
}

/* The state's size comes first. Saving it twice costs less than holding it twice. */
static Status assemble(Learner *learner, const Export *export, Buffer *out, Error *error) {
    Measure measure = {.stream = {MEASURED_BYTES, .pass = count_part}};
    Buffer rest = {0};
    learner_save_streamed(learner, &measure.stream, &rest);
    uint64_t size = measure.size + rest.size;
    buffer_room(out, HEAD_ROOM + size + export->lists.size); /* or it would double */
    buffer_add(out, MAGIC, sizeof MAGIC);
    buffer_add_varint(out, export->format);
    buffer_add_varint(out, size);
    size_t start = out->size;
    if (!out->failed) {
        learner_save(learner, out);
    }
    out->failed |= out->size - start != size; /* memory ran out in the measuring */
    buffer_add_slice(out, buffer_slice(&export->lists));
    uint32_t checksum = hash_checksum(0, buffer_slice(out));
    buffer_add(out, &checksum, CHECKSUM_BYTES);
    buffer_finish(&rest);
    return out->failed ? error_no_memory(error) : STATUS_OK;
}

Status snapshot_write(Tenant *tenant, Learner *learner, uint64_t checkpoint, bool whole,
                      Buffer *out, Error *error) {
    Export export = {.lists.budget = out->budget,
                     .history = history_of(learner),
                     .last_step = learner == tenant->learner ? UINT64_MAX : learner->model->step};
    SampleRange samples = {checkpoint, 0, learner->model->step};
    Status status = gather(tenant, samples, whole, &export, error);
    status = status ? status : assemble(learner, &export, out, error);
    buffer_finish(&export.lists);
    buffer_finish(&export.undone_keys);
    buffer_finish(&export.logs);
    buffer_finish(&export.undone);
    return status;
}

static bool is_name(Slice name) {
    return name.size > 0 && name.size <= LIMIT_NAME_BYTES;
}

static bool is_sample(uint64_t ordinal, uint64_t step, const Learner *learner) {
    return ordinal > 0 && ordinal <= learner->samples && step <= learner->model->step;
}

static bool is_trace(Slice features) {
    TraceCursor at = {.rest = features};
    while (trace_text_next(&at)) {
    }
    return features.size > 0 && at.rest.size == 0;
}

static bool is_sound_notice(const NoticeRow *row) {
    return is_name(row->kind) && row->subject.size <= LIMIT_NAME_BYTES &&
           row->detail.size <= NOTICE_DETAIL_BYTES && row->step < (uint64_t)1 << 53;
}

static bool is_sound_replacement(const ReplacementRow *row, const Learner *learner) {
    return is_name(row->network) && row->step <= learner->model->step &&
           row->slot < LIMIT_FEATURES && (row->removed | row->added | row->age) < (uint64_t)1 << 53;
}

static bool is_sound(const Write *write, const Learner *learner) {
    switch (write->kind) {
    case WRITE_HISTORY:
        return is_sample(write->history.ordinal, write->history.step, learner);
    case WRITE_TRACE:
        return is_sample(write->trace.ordinal, write->trace.step, learner) &&
               is_trace(write->trace.features);
    case WRITE_NOTICE:
        return is_sound_notice(&write->notice);
    case WRITE_REPLACEMENT:
        return is_sound_replacement(&write->replacement, learner);
    case WRITE_PENDING:
        return is_name(write->pending.id);
    default:
        return is_name(write->reply.key);
    }
}

static void read_list(List list, const Learner *learner, Slice name, Codec *codec, Change *change) {
    uint64_t room = list == LIST_NOTICES        ? KEPT_NOTICES
                    : list == LIST_REPLACEMENTS ? KEPT_REPLACEMENTS
                                                : UINT64_MAX;
    for (bool more = false; codec_bool(codec, &more), more;) {
        Write write = {0};
        row_codec(list, &write, codec);
        if (list == LIST_NOTICES) {
            write.notice.name = name;
        }
        if (list == LIST_PENDING) {
            Example waiting = pending_unpack(write.pending.body);
            write.pending.labelled = pending_is_labelled(&waiting);
        }
        if (codec_require(codec, codec_ok(codec) && room-- > 0 && is_sound(&write, learner))) {
            change_add(change, &write);
        }
    }
}

static Status refuse(Error *error, const char *reason) {
    return error_invalid(error, "invalid_snapshot", "the snapshot %s", reason);
}

static Status read_learner(Budget *budget, Codec *codec, Learner **learner, Error *error) {
    Slice saved = {0};
    codec_slice(codec, &saved);
    Status status = learner_load(budget, saved, learner, error);
    if (status == STATUS_NEWER) {
        Error cause = *error;
        return error_invalid(error, "invalid_snapshot",
                             "the snapshot cannot be read here: %.320s; upgrade this daemon",
                             cause.detail);
    }
    return status == STATUS_DAMAGED ? refuse(error, "holds an unsound state") : status;
}

Status snapshot_read(Budget *budget, Slice name, Slice bytes, Learner **learner, Change *change,
                     Error *error) {
    if (bytes.size <= sizeof MAGIC + CHECKSUM_BYTES ||
        memcmp(bytes.data, MAGIC, sizeof MAGIC) != 0) {
        return refuse(error, "is not one that Coppice exported; send the bytes of GET .../snapshot "
                             "unchanged, as with curl --data-binary");
    }
    bytes.size -= CHECKSUM_BYTES;
    Codec codec = codec_reader((Slice){bytes.data + sizeof MAGIC, bytes.size - sizeof MAGIC});
    uint64_t format = 0;
    codec_u64(&codec, &format);
    if (format > FORMAT_LOGS) {
        return refuse(error, "comes from a newer version of Coppice; upgrade this daemon");
    }
    uint32_t checksum = hash_checksum(0, bytes);
    if (format == 0 || memcmp(bytes.data + bytes.size, &checksum, CHECKSUM_BYTES) != 0) {
        return refuse(error, "fails its checksum: it was cut short or altered on the way");
    }
    TRY(read_learner(budget, &codec, learner, error));
    for (List list = 0; list <= LAST_LIST[format]; list++) {
        read_list(list == LIST_HISTORY ? history_of(*learner) : list, *learner, name, &codec,
                  change);
    }
    if (!codec_require(&codec, codec_left(&codec) == 0)) {
        learner_destroy(*learner);
        return refuse(error, "holds unsound rows");
    }
    change->heavy = true;
    return STATUS_OK;
}
