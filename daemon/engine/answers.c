#include "engine/answers.h"

#include "engine/batch.h"

/* They are aligned, as the buffer's start is, so that a reader can use them where they lie. */
static void numbers_codec(const double **values, size_t count, Codec *codec) {
    size_t size = count * sizeof(double);
    if (codec_reading(codec)) {
        codec->at += -(uintptr_t)codec->at % sizeof(double);
        *values = (const double *)(const void *)codec->at;
        codec->at += size;
    } else if (buffer_room(codec->out, sizeof(double))) {
        codec->out->size += -codec->out->size % sizeof(double);
        buffer_add(codec->out, *values, size);
    }
}

static void outcome_codec(Outcome *outcome, uint32_t actions, Codec *codec) {
    codec_bool(codec, &outcome->ended);
    codec_bytes(codec, &outcome->total, sizeof outcome->total);
    if (!outcome->ended) {
        codec_u32(codec, &outcome->decision.action, NONE);
        codec_bytes(codec, &outcome->decision.value, sizeof outcome->decision.value);
        const double *probabilities = codec_reading(codec) ? NULL : outcome->decision.probabilities;
        numbers_codec(&probabilities, actions, codec);
        outcome->decision.probabilities = (double *)probabilities;
    }
}

void term_effect_codec(TermEffect *term, Codec *codec) {
    codec_slice(codec, &term->text);
    codec_bytes(codec, &term->kind, sizeof term->kind);
    codec_u32(codec, &term->input, NONE);
    codec_u32(codec, &term->output, NONE);
    codec_bytes(codec, &term->effect, sizeof term->effect);
}

static void explanation_codec(Explanation *explanation, Codec *codec) {
    codec_u32(codec, &explanation->width, NONE);
    codec_u32(codec, &explanation->count, NONE);
    codec_slice(codec, &explanation->names);
    numbers_codec(&explanation->values, (explanation->count + (size_t)1) * explanation->width,
                  codec);
    codec_bool(codec, &explanation->has_terms);
    codec_slice(codec, &explanation->terms);
    codec_slice(codec, &explanation->further);
}

static void answer_codec(Answer *answer, const Model *model, Codec *codec) {
    codec_u32(codec, &answer->parts, NONE);
    codec_u64(codec, &answer->step);
    if (answer->parts & ANSWER_PREDICTION) {
        codec_u32(codec, &answer->prediction.count, NONE);
        codec_u32(codec, &answer->prediction.best, NONE);
        numbers_codec(&answer->prediction.values, answer->prediction.count, codec);
    }
    if (answer->parts & ANSWER_FORECAST) {
        codec_slice(codec, &answer->forecast);
    }
    if (answer->parts & ANSWER_QUANTILES) {
        Quantiles *quantiles = &answer->quantiles;
        codec_u32(codec, &quantiles->count, NONE);
        codec_u32(codec, &quantiles->width, NONE);
        numbers_codec(&quantiles->values, (size_t)quantiles->count * quantiles->width, codec);
    }
    if (answer->parts & ANSWER_OUTCOME) {
        outcome_codec(&answer->outcome, model->outputs.count, codec);
    }
    if (answer->parts & ANSWER_LOSS) {
        codec_bytes(codec, &answer->loss, sizeof answer->loss);
    }
    if (answer->parts & ANSWER_NOTES) {
        codec_slice(codec, &answer->ignored);
        codec_slice(codec, &answer->warnings);
    }
    if (answer->parts & ANSWER_EXPLANATION) {
        explanation_codec(&answer->explanation, codec);
    }
    if (answer->parts & ANSWER_DECISION) {
        codec_slice(codec, &answer->id);
        codec_slice(codec, &answer->slate);
        codec_slice(codec, &answer->expected);
    }
    if (answer->parts & ANSWER_REASONS) {
        codec_slice(codec, &answer->reasons);
    }
}

void answers_add(Buffer *answers, const Model *model, Answer *answer) {
    buffer_add_varint(answers, STATUS_OK);
    answer_codec(answer, model, &(Codec){.out = answers});
}

Status answers_read(Codec *answers, const Model *model, Answer *answer, Error *error) {
    TRY(batch_read_error(answers, error));
    answer_codec(answer, model, answers);
    return STATUS_OK;
}
