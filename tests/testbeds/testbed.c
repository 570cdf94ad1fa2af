/* Runs one learner on one task, and prints its learning curve as JSON. */
#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"
#include "testbeds/elf_run.h"
#include "testbeds/table.h"
#include "testbeds/teacher.h"
#include "testbeds/trial.h"

static const Environment *const ENVIRONMENTS[] = {
    &acrobot, &acrobot_thesis, &cartpole,     &mountain_car, &maze,
    &cliff,   &frozen_lake,    &taxi,         &blackjack,    &admission,
    &bandit,  &bandit_linear,  &bandit_clicks};

typedef struct {
    const char *task, *algorithm, *params;
    uint64_t seed, steps, window;
} Request;

_Noreturn static void refuse(const char *what, const char *text) {
    fprintf(stderr,
            "testbed: %s%s\n"
            "usage: testbed TASK ALGORITHM SEED STEPS WINDOW 'PARAM=VALUE ...'\n"
            "TASK is regression, regression-2, classification, table-2,\n"
            "file:CSV, permuted:CSV, or\n"
            "ENVIRONMENT[:SEATS:SCALE:SHIFT:NOISE]: up to %d episodes at once, each told\n"
            "SCALE * reward + SHIFT and NOISE more inputs. The environments are:\n",
            what, text, TRIAL_SEATS);
    for (size_t i = 0; i < COUNT_OF(ENVIRONMENTS); i++) {
        fprintf(stderr, "  %s\n", ENVIRONMENTS[i]->name);
    }
    exit(2);
}

static uint64_t read_count(const char *text, double least) {
    double value;
    if (!number_parse(slice_of(text), &value) || value < least || value > 1e15 ||
        value != floor(value)) {
        refuse("not a usable whole number: ", text);
    }
    return (uint64_t)value;
}

static void read_trial(const char *task, Trial *trial) {
    Slice name = {task, strcspn(task, ":")};
    for (size_t i = 0; i < COUNT_OF(ENVIRONMENTS); i++) {
        if (slice_is(name, ENVIRONMENTS[i]->name)) {
            trial->environment = ENVIRONMENTS[i];
        }
    }
    double numbers[] = {1, 1, 0, 0};
    const char *at = task + name.size, *end = task + strlen(task);
    for (size_t i = 0; i < COUNT_OF(numbers) && at && *at == ':'; i++) {
        at = number_scan(at + 1, end, &numbers[i]);
    }
    if (!trial->environment || at != end || numbers[0] < 1 || numbers[0] > TRIAL_SEATS ||
        numbers[3] < 0 || numbers[3] > LIMIT_INPUTS) {
        refuse("unknown task: ", task);
    }
    trial->seats = (uint32_t)numbers[0];
    trial->scale = numbers[1];
    trial->shift = numbers[2];
    trial->distractors = (uint32_t)numbers[3];
}

static void run_agent(const Request *request, Pupil *pupil, Buffer *out) {
    static Trial trial;
    read_trial(request->task, &trial);
    trial.seed = request->seed;
    pupil_start(pupil, TASK_CONTROL, request->algorithm, request->seed, request->params,
                trial.environment->actions);
    json_put_open(out, "curve", '[');
    for (uint64_t i = 0; i < request->steps / request->window; i++) {
        json_number(out, trial_run(&trial, pupil, request->window));
    }
    json_close(out, ']');
}

static void run_supervised(const Request *request, Task task, uint32_t outputs, Pupil *pupil,
                           Buffer *out) {
    static Teacher teacher;
    teacher_start(&teacher, task, outputs, request->seed);
    pupil_start(pupil, task, request->algorithm, request->seed, request->params,
                task == TASK_CLASSIFICATION ? outputs : 0);
    json_put_open(out, "curve", '[');
    for (uint64_t i = 0; i < request->steps / request->window; i++) {
        double sum = 0;
        for (uint64_t k = 0; k < request->window; k++) {
            sum += teacher_teach(&teacher, pupil);
        }
        json_number(out, sum / (double)request->window);
    }
    json_close(out, ']');
}

static void run_table(const Request *request, bool permuted, Pupil *pupil, Buffer *out) {
    static Table table;
    const char *path = strchr(request->task, ':') + 1;
    const char *fault = table_read(&table, path, permuted, request->seed);
    if (fault) {
        refuse(fault, path);
    }
    pupil_start(pupil, table.task, request->algorithm, request->seed, request->params, 0);
    json_put_open(out, "curve", '[');
    for (uint64_t i = 0; i < request->steps / request->window; i++) {
        double sum = 0;
        for (uint64_t k = 0; k < request->window; k++) {
            sum += table_teach(&table, pupil);
        }
        json_number(out, sum / (double)request->window);
    }
    json_close(out, ']');
    json_put_text(out, "task", task_names[table.task]);
    table_finish(&table);
}

int main(int argc, char **argv) {
    if (argc != 7) {
        refuse("six arguments are needed", "");
    }
    Request request = {.task = argv[1],
                       .algorithm = argv[2],
                       .seed = read_count(argv[3], 0),
                       .steps = read_count(argv[4], 1),
                       .window = read_count(argv[5], 1),
                       .params = argv[6]};
    static Pupil pupil;
    Buffer out = {0};
    json_open(&out, '{');
    if (strcmp(request.task, "regression") == 0) {
        run_supervised(&request, TASK_REGRESSION, 1, &pupil, &out);
    } else if (strcmp(request.task, "regression-2") == 0) {
        run_supervised(&request, TASK_REGRESSION, 2, &pupil, &out);
    } else if (strcmp(request.task, "classification") == 0) {
        run_supervised(&request, TASK_CLASSIFICATION, 2, &pupil, &out);
    } else if (strcmp(request.task, "table-2") == 0) {
        pupil_start(&pupil, TASK_REGRESSION, request.algorithm, request.seed, request.params, 0);
        elf_run(&pupil, request.seed, request.steps / request.window, request.window, &out);
    } else if (strncmp(request.task, "file:", 5) == 0) {
        run_table(&request, false, &pupil, &out);
    } else if (strncmp(request.task, "permuted:", 9) == 0) {
        run_table(&request, true, &pupil, &out);
    } else {
        run_agent(&request, &pupil, &out);
    }
    json_put_integer(&out, "renewed", pupil_count_younger(&pupil, request.steps / 10));
    json_close(&out, '}');
    buffer_add_byte(&out, '\n');
    bool written = !out.failed && fwrite(out.data, 1, out.size, stdout) == out.size;
    buffer_finish(&out);
    pupil_finish(&pupil);
    return written && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
