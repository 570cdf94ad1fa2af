#include "engine/pass.h"

#include "engine/batch.h"
#include "engine/event_time.h"
#include "engine/unread.h"

enum { LARGEST_REPLY = 512 << 20, BYTES_PER_OUTPUT = 32, LARGEST_CHANGE = 768 << 20 };

static const char STALE_TIME[] =
    "time is far behind the learner's clock, from which the id will age; correct it or, if an "
    "earlier time was wrong, clone the learner, which starts its clock afresh";

static bool blames_example(Status status) {
    return status != STATUS_FULL && status != STATUS_UNAVAILABLE && status != STATUS_DAMAGED;
}

static Status check_progress(const Pass *pass, Error *error) {
    const Work *work = pass->work;
    const Result *result = work->result;
    if (result->answers.failed || result->effects.failed) {
        return error_no_memory(error);
    }
    if (pass->numbers * BYTES_PER_OUTPUT > LARGEST_REPLY) {
        return error_set(error, STATUS_TOO_LARGE, "batch_too_large",
                         "with these %s the reply would pass %d MiB; send smaller batches",
                         pass->model->task->chooses ? "candidates" : "quantiles",
                         LARGEST_REPLY >> 20);
    }
    /* With a sample at every step, a batch writes far more than its body holds. */
    if (result->events.size + result->effects.size > LARGEST_CHANGE) {
        return error_set(error, STATUS_TOO_LARGE, "batch_too_large",
                         "the batch and its traces pass %d MiB; send smaller batches",
                         LARGEST_CHANGE >> 20);
    }
    const atomic_bool *abandon = work->circumstances->abandon;
    return abandon && *abandon ? error_stopping(error) : STATUS_OK;
}

static Status check_task(const Pass *pass, const Example *example, Error *error) {
    if (example->slate.size == 0 || pass->model->task->chooses) {
        return STATUS_OK;
    }
    return error_invalid(error, "wrong_task",
                         "candidates need a learner with \"task\": \"choice\"; this one does %s",
                         task_names[pass->model->setup.task]);
}

static Status blank_if_stored(Pass *pass, Example *example, Error *error) {
    Learner *learner = pass->work->learner;
    bool stored = pass->work->command->kind != COMMAND_PREDICT || example->id.size;
    return !stored || (unread_blank(learner, &example->x, &pass->values) &&
                       unread_blank_slate(learner, &example->slate, &pass->slate))
               ? STATUS_OK
               : error_no_memory(error);
}

static Status each_example(Pass *pass, Step *step, Error *error) {
    const Command *command = pass->work->command;
    BatchReader reader = batch_start(command->packed);
    for (uint32_t i = 0; i < command->count; i++) {
        Example example;
        Status status = batch_read(&reader, &example, error);
        status = status ? status : check_task(pass, &example, error);
        status = status ? status : blank_if_stored(pass, &example, error);
        status = status ? status : step(pass, &example, error);
        if (status != STATUS_OK && !(command->skip && blames_example(status))) {
            pass->work->result->example = blames_example(status) ? i : NONE;
            return status;
        }
        if (status != STATUS_OK) {
            batch_add_error(&pass->work->result->answers, error);
        }
        TRY(check_progress(pass, error));
    }
    return pass->plan ? STATUS_OK : waiting_emit_counts(&pass->waiting, error);
}

static Status run_pass(const Work *work, Step *step, Plan *plan, Error *error) {
    Model *model = work->learner->model;
    Pass pass;
    pass.numbers = (uint64_t)work->command->count * model->outputs.count;
    if (pass.numbers * BYTES_PER_OUTPUT > LARGEST_REPLY) {
        return error_set(error, STATUS_TOO_LARGE, "batch_too_large",
                         "with %u outputs the reply would pass %d MiB; send smaller batches",
                         model->outputs.count, LARGEST_REPLY >> 20);
    }
    pass.work = work;
    pass.model = model;
    pass.plan = plan;
    pass.predicted = 0;
    pass.quantiles = pass.forecast = pass.values = pass.slate = pass.held_values = (Buffer){0};
    pass.logged = (Dictionary){0};
    pass.annotation = (Annotation){.heap.budget = work->learner->heap.budget};
    Status status = waiting_start(&pass.waiting, work, plan, error);
    status = status ? status : each_example(&pass, step, error);
    waiting_finish(&pass.waiting);
    annotation_finish(&pass.annotation);
    if (pass.quantiles.data || pass.forecast.data || pass.values.data || pass.slate.data ||
        pass.held_values.data) {
        buffer_finish(&pass.values);
        buffer_finish(&pass.slate);
        buffer_finish(&pass.held_values);
        buffer_finish(&pass.quantiles);
        buffer_finish(&pass.forecast);
    }
    return status;
}

Status pass_run(const Work *work, Step *step, Error *error) {
    return run_pass(work, step, NULL, error);
}

Status pass_run_whole(const Work *work, Step *check, Step *step, Error *error) {
    if (work->command->count > 1 && !work->command->skip) {
        Plan plan;
        plan_init(&plan, work->learner->model);
        Status status = run_pass(work, check, &plan, error);
        plan_finish(&plan);
        TRY(status);
    }
    if (!buffer_room(&work->result->events, work->command->packed.size)) {
        return error_no_memory(error);
    }
    return run_pass(work, step, NULL, error);
}

bool pass_warn_if_stale(Pass *pass, const Example *example, Answer *answer) {
    return !event_time_is_stale(pass->work->learner, example) ||
           annotation_warn(&pass->annotation, STALE_TIME, answer);
}

Status pass_require_slate(const Example *example, Error *error) {
    if (example->slate.size) {
        return STATUS_OK;
    }
    return error_invalid(error, "no_candidates",
                         "a choice learner needs candidates, as in {\"candidates\": [\"a1\", "
                         "\"a2\"]}; the reward for an id goes to .../reward");
}

void pass_give_id(const Pass *pass, Example *example, uint64_t count, char room[MADE_ID_SIZE]) {
    if (example->id.size) {
        return;
    }
    const Model *model = pass->model;
    uint64_t hash = hash_mix(hash_mix(hash_mix(model->setup.seed) + count) + model->step);
    hash = hash_mix(hash + fields_fingerprint(&example->y));
    /* Steps come again after a forgetting, so the inputs count too; but not if some are ignored,
     * since whether those are kept depends on the challengers, which must change no reply. */
    if (model->schema.ignored == 0) {
        hash = hash_bytes(hash + fields_fingerprint(&example->x), example->slate);
    }
    for (size_t i = 0; i < MADE_ID_SIZE; i++, hash >>= 4) {
        room[i] = "0123456789abcdef"[hash & 15];
    }
    example->id = (Slice){room, MADE_ID_SIZE};
}
