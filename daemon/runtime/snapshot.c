#include "runtime/snapshot.h"

#include "base/hash.h"
#include "runtime/samples.h"

static const char MAGIC[8] = "COPPICE\n";
enum { SNAPSHOT_FORMAT = 1, CHECKSUM_BYTES = 4 };

/* In the order stored. A signature has a letter for each column: integer, real, text or blob. */
typedef enum { TABLE_HISTORY, TABLE_TRACES, TABLE_PENDING, TABLE_REPLIES, TABLE_COUNT } Table;

static const struct {
    Statement read, write;
    const char *signature;
} TABLES[TABLE_COUNT] = {
    [TABLE_HISTORY] = {READ_HISTORY, WRITE_HISTORY, "iirrrrrrrr"},
    [TABLE_TRACES] = {READ_TRACES, WRITE_TRACE, "iirt"},
    [TABLE_PENDING] = {READ_ALL_PENDING, WRITE_PENDING, "trb"},
    [TABLE_REPLIES] = {READ_REPLIES, WRITE_REPLY, "triiib"},
};

static ArgKind kind_of(char letter) {
    return letter == 'i'   ? ARG_INTEGER
           : letter == 'r' ? ARG_REAL
           : letter == 't' ? ARG_TEXT
                           : ARG_BLOB;
}

static void write_row(Cursor *row, const char *signature, Codec *codec) {
    buffer_add_varint(codec->out, true);
    for (int column = 0; signature[column]; column++) {
        ArgKind kind = kind_of(signature[column]);
        Arg arg = kind == ARG_INTEGER ? INTEGER(cursor_integer(row, column))
                  : kind == ARG_REAL  ? REAL(cursor_real(row, column))
                                      : BLOB(cursor_bytes(row, column));
        arg_codec(&arg, codec);
    }
}

Status snapshot_write(Learner *learner, State *state, uint64_t checkpoint, bool whole, Buffer *out,
                      Error *error) {
    Codec codec = codec_writer(out);
    buffer_add(out, MAGIC, sizeof MAGIC);
    buffer_add_varint(out, SNAPSHOT_FORMAT);
    Buffer saved = {0};
    state_save(state, &saved);
    codec_slice(&codec, &(Slice){saved.data, saved.size});
    out->failed |= saved.failed;
    buffer_finish(&saved);

    const Arg *samples = ARGS(INTEGER(checkpoint), INTEGER(0), INTEGER(state->model->step));
    const Arg *const args[TABLE_COUNT] = {samples, samples, ARGS(INTEGER(0)), NO_ARGS};
    for (Table table = 0; table < TABLE_COUNT; table++) {
        Cursor rows = learner_read(learner, TABLES[table].read, args[table]);
        while ((whole || table < TABLE_PENDING) && !out->failed && cursor_next(&rows)) {
            write_row(&rows, TABLES[table].signature, &codec);
        }
        TRY(cursor_close(&rows, error));
        buffer_add_varint(out, false);
    }
    uint32_t checksum = hash_checksum(0, buffer_slice(out));
    buffer_add(out, &checksum, CHECKSUM_BYTES);
    return out->failed ? error_no_memory(error) : STATUS_OK;
}

static bool is_sound(Table table, const Arg *args, const State *state) {
    if (table >= TABLE_PENDING) {
        return args[0].bytes.size > 0 && args[0].bytes.size <= LIMIT_NAME_BYTES;
    }
    if (args[0].integer > state->samples || args[1].integer > state->model->step) {
        return false;
    }
    if (table == TABLE_HISTORY) {
        return true;
    }
    TraceCursor trace = {.rest = args[3].bytes};
    while (samples_next(&trace)) {
    }
    return args[3].bytes.size > 0 && trace.rest.size == 0;
}

static void read_table(Call *call, Table table, const State *state, Codec *codec) {
    const char *signature = TABLES[table].signature;
    for (;;) {
        bool more = false;
        codec_bool(codec, &more);
        if (!more) {
            return;
        }
        Arg args[ARGS_MAX + 1] = {0};
        for (size_t column = 0; signature[column]; column++) {
            args[column].kind = kind_of(signature[column]);
            arg_codec(&args[column], codec);
        }
        if (codec_require(codec, codec_ok(codec) && is_sound(table, args, state))) {
            call_write(call, TABLES[table].write, args);
        }
    }
}

static Status refuse(Error *error, const char *reason) {
    return error_invalid(error, "invalid_snapshot", "the snapshot %s", reason);
}

Status snapshot_read(Call *call, Slice bytes, State **state, Error *error) {
    if (bytes.size <= sizeof MAGIC + CHECKSUM_BYTES ||
        memcmp(bytes.data, MAGIC, sizeof MAGIC) != 0) {
        return refuse(error, "is not one that Coppice exported; send the bytes of GET .../snapshot "
                             "unchanged, as with curl --data-binary");
    }
    bytes.size -= CHECKSUM_BYTES;
    Codec codec = codec_reader((Slice){bytes.data + sizeof MAGIC, bytes.size - sizeof MAGIC});
    uint64_t format = 0;
    codec_u64(&codec, &format);
    if (format > SNAPSHOT_FORMAT) {
        return refuse(error, "comes from a newer version of Coppice; upgrade this daemon");
    }
    uint32_t checksum = hash_checksum(0, bytes);
    if (format == 0 || memcmp(bytes.data + bytes.size, &checksum, CHECKSUM_BYTES) != 0) {
        return refuse(error, "fails its checksum: it was cut short or altered on the way");
    }
    Slice saved;
    codec_slice(&codec, &saved);
    Status status = state_load(&call->service->budget, saved, state, error);
    if (status != STATUS_OK) {
        return status != STATUS_DAMAGED
                   ? status
                   : refuse(error,
                            "holds an unsound state, or one from a newer version of Coppice");
    }
    for (Table table = 0; table < TABLE_COUNT; table++) {
        read_table(call, table, *state, &codec);
    }
    if (!codec_require(&codec, codec_left(&codec) == 0)) {
        state_destroy(*state);
        return refuse(error, "holds unsound rows");
    }
    call->change.heavy = true;
    return STATUS_OK;
}
