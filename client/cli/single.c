/* Calls that carry one example, given by options. */
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "reader/cell.h"

static void add_inputs(coppice_example *example, const Record *pairs) {
    Text json = {0};
    for (size_t i = 0; i < pairs->count; i++) {
        const char *pair = record_cell(pairs, i), *value = pair + strcspn(pair, "=") + 1;
        char *name = memory_check(strndup(pair, strcspn(pair, "=")));
        coppice_text_cut(&json, 0);
        (cell_is_code(value) ? coppice_text_quote : session_add_value)(&json, value);
        coppice_input_json(example, name, cell_is_missing(value, NULL) ? NULL : json.data);
        free(name);
    }
    coppice_text_finish(&json);
}

static void add_words(coppice_example *example, const char *field, const Record *words,
                      bool always_list) {
    Text json = {0};
    if (words->count == 1 && !always_list) {
        session_add_value(&json, record_cell(words, 0));
    } else {
        session_add_list(&json, words);
    }
    if (words->count) {
        coppice_example_json(example, field, text_string(&json));
    }
    coppice_text_finish(&json);
}

typedef coppice_status ExampleCall(coppice_client *, const char *, const coppice_example *,
                                   coppice_reply *);

static Exit send_example(Session *session, ExampleCall *call) {
    static const struct {
        Option option;
        void (*set)(coppice_example *);
    } flags[] = {{OPT_EXPLAIN, coppice_example_explain},
                 {OPT_TERMINATED, coppice_example_terminated},
                 {OPT_TRUNCATED, coppice_example_truncated},
                 {OPT_RESET, coppice_example_reset}};
    const Record *values = session->arguments.values;
    coppice_example *example = session->example;
    add_inputs(example, &values[OPT_INPUT]);
    add_words(example, "y", &values[OPT_Y], false);
    add_words(example, "weight", &values[OPT_WEIGHT], false);
    add_words(example, "reward", &values[OPT_REWARD], false);
    add_words(example, "available", &values[OPT_AVAILABLE], true);
    if (values[OPT_ID].count) {
        coppice_example_id(example, session_option(session, OPT_ID));
    }
    if (values[OPT_EPISODE].count) {
        coppice_example_episode(example, session_option(session, OPT_EPISODE));
    }
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        if (values[flags[i].option].count) {
            flags[i].set(example);
        }
    }
    return session_show(session, call(session->client, session->name, example, session->reply),
                        NULL);
}

Exit single_predict(Session *session) {
    return send_example(session, coppice_predict);
}

Exit command_update(Session *session) {
    if (!session_option(session, OPT_Y)) {
        return fail(EXIT_USAGE, "give the target with -y VALUE");
    }
    return send_example(session, coppice_update);
}

Exit command_act(Session *session) {
    if (!session_option(session, OPT_EPISODE)) {
        return fail(EXIT_USAGE, "name the episode with --episode NAME");
    }
    return send_example(session, coppice_act);
}
