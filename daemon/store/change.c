#include "store/change.h"

#include "base/hash.h"

void change_finish(Change *change) {
    buffer_finish(&change->writes);
    buffer_finish(&change->entry);
}

void change_reset(Change *change) {
    buffer_reset(&change->writes);
    buffer_reset(&change->entry);
    change->heavy = false;
    change->marks[0] = change->marks[1] = 0;
}

void arg_codec(Arg *arg, Codec *codec) {
    if (arg->kind == ARG_INTEGER) {
        codec_u64(codec, &arg->integer);
    } else if (arg->kind == ARG_REAL) {
        codec_double(codec, &arg->real);
    } else if (arg->kind != ARG_END) {
        codec_slice(codec, &arg->bytes);
    }
}

void change_write(Change *change, Statement statement, uint64_t learner, const Arg *args) {
    Codec codec = codec_writer(&change->writes);
    CODEC_ENUM(&codec, statement, STATEMENT_COUNT);
    codec_u64(&codec, &learner);
    for (Arg arg = {.kind = ARG_INTEGER}; arg.kind != ARG_END; args++) {
        arg = *args;
        CODEC_ENUM(&codec, arg.kind, ARG_KIND_COUNT);
        arg_codec(&arg, &codec);
    }
}

Statement change_read(Codec *writes, uint64_t *learner, Arg args[ARGS_MAX + 1]) {
    Statement statement = 0;
    CODEC_ENUM(writes, statement, STATEMENT_COUNT);
    codec_u64(writes, learner);
    for (size_t i = 0; i <= ARGS_MAX && (i == 0 || args[i - 1].kind != ARG_END); i++) {
        args[i] = (Arg){.kind = ARG_END};
        CODEC_ENUM(writes, args[i].kind, ARG_KIND_COUNT);
        arg_codec(&args[i], writes);
    }
    return statement;
}

void change_mark(Change *change, uint64_t mark) {
    size_t slot = change->marks[0] != 0;
    change->marks[slot] = change->marks[slot] ? MARK_ALL : mark | 1; /* 0 means none */
}

bool change_has_mark(const Change *change, uint64_t mark) {
    return mark == MARK_ALL || change->marks[0] == MARK_ALL || change->marks[1] == MARK_ALL ||
           change->marks[0] == (mark | 1) || change->marks[1] == (mark | 1);
}

uint32_t change_checksum(uint64_t seq, Slice bytes) {
    return hash_checksum(hash_checksum(0, (Slice){(const char *)&seq, sizeof seq}), bytes);
}
