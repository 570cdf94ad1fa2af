#include "support/subject.h"

#include <stdio.h>

#include "algorithms/registry.h"
#include "base/random.h"

enum { BUDGET = 256 << 20 };

static const Algorithm *find_case(int index, Task *task) {
    for (size_t row = 0; registry_at(row); row++) {
        for (*task = 0; *task < TASK_COUNT; ++*task) {
            if (registry_at(row)->tasks & TASKS(*task) && index-- == 0) {
                return registry_at(row);
            }
        }
    }
    return NULL;
}

int registry_cases(void) {
    int count = 0;
    for (Task task; find_case(count, &task);) {
        count++;
    }
    return count;
}

Definition registry_case(int index) {
    Task task;
    const Algorithm *algorithm = find_case(index, &task);
    REQUIRE(algorithm, "there is no case %d", index);
    return (Definition){.task = task,
                        .algorithm = slice_of(algorithm->name),
                        .revision = algorithm->revision,
                        .labels = task == TASK_CONTROL ? array("0 1 2") : (Fields){0}};
}

static void clear(Subject *subject) {
    *subject = (Subject){.budget.limit = BUDGET, .heap.budget = &subject->budget};
}

static void entitle(Subject *subject, Slice algorithm, Task task) {
    snprintf(subject->title, sizeof subject->title, "%.*s %s", SLICE_ARGS(algorithm),
             task_names[task]);
}

static bool open_episodes(Subject *subject) {
    bool episodic = subject->model->task->episodic;
    subject->episodes = episodic ? episodes_create(subject->model) : NULL;
    return subject->episodes || !episodic;
}

Status subject_try_create(Subject *subject, Definition definition) {
    clear(subject);
    entitle(subject, definition.algorithm.size ? definition.algorithm : slice_of("default"),
            definition.task);
    TRY(model_create(&subject->heap, &definition, &subject->model, &subject->error));
    return open_episodes(subject) ? STATUS_OK : error_no_memory(&subject->error);
}

static void require_ok(const Subject *subject, Status status) {
    REQUIRE(status == STATUS_OK, "%s: %s", subject->title, subject->error.detail);
}

void subject_create(Subject *subject, Definition definition) {
    require_ok(subject, subject_try_create(subject, definition));
}

void subject_finish(Subject *subject) {
    heap_finish(&subject->heap);
    size_t charged = atomic_load(&subject->budget.used);
    EXPECT(subject, charged == 0, "(%zu)", charged);
}

Buffer subject_save(Subject *subject) {
    Buffer saved = {0};
    Codec codec = codec_writer(&saved);
    buffer_add_varint(&saved, subject->model->algorithm->revision);
    model_save(subject->model, &codec);
    if (subject->episodes) {
        episodes_codec(subject->episodes, &codec);
    }
    REQUIRE(codec_ok(&codec), "%s: the state cannot be saved", subject->title);
    return saved;
}

bool subject_load(Subject *subject, Slice saved) {
    clear(subject);
    Codec codec = codec_reader(saved);
    uint32_t revision = 0;
    codec_u32(&codec, &revision, UINT32_MAX);
    if (model_load(&subject->heap, revision, &codec, &subject->model, &subject->error) !=
            STATUS_OK ||
        !open_episodes(subject)) {
        return false;
    }
    if (subject->episodes) {
        episodes_codec(subject->episodes, &codec);
    }
    entitle(subject, slice_of(subject->model->algorithm->name), subject->model->setup.task);
    return codec_ok(&codec) && codec_left(&codec) == 0;
}

void subject_restart(Subject *subject) {
    Buffer saved = subject_save(subject);
    uint64_t replies = subject->replies;
    const char *name = subject->model->algorithm->name;
    subject_finish(subject);
    REQUIRE(subject_load(subject, buffer_slice(&saved)), "%s refuses a state that it saved", name);
    subject->replies = replies;
    buffer_finish(&saved);
}

uint64_t subject_state(Subject *subject) {
    Buffer saved = subject_save(subject);
    uint64_t hash = hash_bytes(0, buffer_slice(&saved));
    buffer_finish(&saved);
    return hash;
}

static void note(Subject *subject, const double *values, size_t count) {
    subject->replies = hash_bytes(hash_mix(subject->replies + 1),
                                  (Slice){(const char *)values, count * sizeof *values});
}

Status subject_try_update(Subject *subject, Example example, Prediction *prediction) {
    TRY(model_check_update(subject->model, &example, NULL, &subject->error));
    TRY(model_update(subject->model, &example, prediction, &subject->error));
    note(subject, prediction->values, prediction->count);
    return STATUS_OK;
}

bool subject_is_sound(const Subject *subject, Prediction prediction) {
    bool regression = subject->model->setup.task == TASK_REGRESSION;
    double sum = 0;
    for (uint32_t i = 0; i < prediction.count; i++) {
        if (!isfinite(prediction.values[i]) || (!regression && prediction.values[i] < 0)) {
            return false;
        }
        sum += prediction.values[i];
    }
    return regression || prediction.count == 0 || fabs(sum - 1) < 1e-5;
}

static Prediction sound(const Subject *subject, Prediction prediction) {
    EXPECT(subject, subject_is_sound(subject, prediction), "at step %d", (int)subject->model->step);
    return prediction;
}

Prediction subject_update(Subject *subject, Fields x, Fields y) {
    Prediction prediction = {0};
    require_ok(subject,
               subject_try_update(subject, (Example){.x = x, .y = y, .weight = 1}, &prediction));
    return sound(subject, prediction);
}

Prediction subject_predict(Subject *subject, Fields x) {
    Prediction prediction = {0};
    if (subject->model->algorithm->chooser) {
        Offer offer = plain_offer(x);
        require_ok(subject,
                   appraisal_make(subject->model, &offer, (Appraisal[3]){{0}}, &subject->error));
        return prediction;
    }
    require_ok(subject, model_predict(subject->model, &x, &prediction, &subject->error));
    return sound(subject, prediction);
}

Status subject_try_act(Subject *subject, Turn turn, Outcome *outcome) {
    Model *model = subject->model;
    TRY(episodes_check(subject->episodes, &turn, &subject->error));
    TRY(episodes_act(subject->episodes, &turn, (double)model->step, NONE, outcome,
                     &subject->error));
    note(subject, (double[]){outcome->total, outcome->decision.action, outcome->decision.value}, 3);
    if (!outcome->ended) {
        note(subject, outcome->decision.probabilities, model->outputs.count);
    }
    return STATUS_OK;
}

Offer plain_offer(Fields x) {
    static const Candidate PLAIN[] = {{.id = {"0", 1}}, {.id = {"1", 1}}, {.id = {"2", 1}}};
    return (Offer){x, PLAIN, COUNT_OF(PLAIN)};
}

Status subject_try_choose(Subject *subject, const Offer *offer, Appraisal *appraisals,
                          uint32_t *chosen) {
    TRY(appraisal_make(subject->model, offer, appraisals, &subject->error));
    double total = 0;
    for (const Appraisal *one = appraisals; one < appraisals + offer->count; one++) {
        note(subject, (double[]){one->reward, one->score, one->doubt, one->weight}, 4);
        total += one->weight;
    }
    Random random = random_start(subject->model->setup.seed + 3, subject->model->step);
    double left = random_unit(&random);
    for (*chosen = 0; *chosen + 1 < offer->count; ++*chosen) {
        left -= 0.99 * appraisals[*chosen].weight / total + 0.01 / offer->count;
        if (left < 0) {
            break;
        }
    }
    return STATUS_OK;
}

Status subject_try_reward(Subject *subject, Fields x, const Candidate *chosen, double reward) {
    return appraisal_learn(subject->model, &x, chosen, 0, reward, &subject->error);
}

Status subject_try_change(Subject *subject, Definition change) {
    TRY(model_check_change(subject->model, &change, &subject->error));
    return model_change(subject->model, &change, &subject->error);
}
