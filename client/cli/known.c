#include "cli/known.h"

#include <stdlib.h>
#include <string.h>

enum { ABSENT_SHOWN = 5 };

/* Below this share of the importance, an input is not missed. */
static const double MATTERS = 0.02;

static const char *text_at(const cJSON *object, const char *pointer) {
    const char *text = coppice_json_text(coppice_json_at(object, pointer));
    return text ? text : "";
}

static Role declared_role(const char *type) {
    static const char *const types[ROLE_NONE] = {[ROLE_VERBATIM] = "ignore",
                                                 [ROLE_TEXT] = "text",
                                                 [ROLE_TAGS] = "tags",
                                                 [ROLE_CATEGORY] = "category",
                                                 [ROLE_TIME] = "time"};
    Role role = 0;
    while (role < ROLE_NONE && !(types[role] && !strcmp(types[role], type))) {
        role++;
    }
    return role;
}

static bool is_amount_or_date(const char *text) {
    Amount amount;
    Spelling spelling;
    return (amount_undress(text, &amount) &&
            (amount_number(&amount, '.', &spelling) || amount_number(&amount, ',', &spelling))) ||
           date_read(text, ORDER_DAY_FIRST, &spelling) ||
           date_read(text, ORDER_MONTH_FIRST, &spelling);
}

static Role learned_role(const cJSON *input) {
    double count = cJSON_GetNumberValue(coppice_json_at(input, "/count"));
    if (2 * cJSON_GetNumberValue(coppice_json_at(input, "/times")) > count) {
        return ROLE_TIME;
    }
    const cJSON *levels = coppice_json_at(input, "/levels");
    const cJSON *level = levels ? levels->child : NULL;
    bool numeric = 2 * cJSON_GetNumberValue(coppice_json_at(input, "/numbers")) > count;
    if (!numeric && level && level->string && is_amount_or_date(level->string)) {
        return ROLE_WORDED;
    }
    /* One short file cannot show that its column is prose, or that a|b is two tags. */
    Role only = coppice_json_at(input, "/read_as/1") ? ROLE_NONE
                                                     : declared_role(text_at(input, "/read_as/0"));
    return only == ROLE_TEXT || only == ROLE_TAGS ? only : ROLE_NONE;
}

static void add_input(Known *known, const char *name, size_t size, Role role) {
    record_add(&known->names, name, size);
    if (role != ROLE_NONE) {
        record_add(&known->roles[role], name, size);
    }
}

static Exit fetch_learner(Known *known, Session *session, bool may_lack) {
    coppice_status status = coppice_read(session->client, session->name, NULL, session->reply);
    if (may_lack && status == COPPICE_REFUSED && session->reply->http_status == 404) {
        return EXIT_OK;
    }
    CHECK(session_check(session, status));
    known->learner = memory_check(cJSON_Duplicate(session_at(session, ""), true));
    CHECK(session_check(session,
                        coppice_read(session->client, session->name, "inputs", session->reply)));
    known->inputs = cJSON_DetachItemFromObjectCaseSensitive(session_at(session, ""), "inputs");
    return EXIT_OK;
}

Exit known_fetch(Known *known, Session *session, bool may_lack) {
    CHECK(fetch_learner(known, session, may_lack));
    for (const cJSON *input = known->inputs ? known->inputs->child : NULL; input;
         input = input->next) {
        const char *name = text_at(input, "/name");
        Role role = declared_role(text_at(input, "/type"));
        add_input(known, name, strlen(name), role == ROLE_NONE ? learned_role(input) : role);
        if (coppice_json_at(input, "/levels/NA")) {
            record_add(&known->na, name, strlen(name));
        }
    }
    const Record *pairs = &session->arguments.values[OPT_TYPE];
    for (size_t i = 0; i < pairs->count; i++) {
        const char *pair = record_cell(pairs, i), *equals = strrchr(pair, '=');
        add_input(known, pair, (size_t)(equals - pair), declared_role(equals + 1));
    }
    return EXIT_OK;
}

void known_finish(Known *known) {
    cJSON_Delete(known->learner);
    cJSON_Delete(known->inputs);
    record_finish(&known->names);
    record_finish(&known->na);
    for (Role role = 0; role < ROLE_NONE; role++) {
        record_finish(&known->roles[role]);
    }
}

bool known_has_class(const Known *known, const char *label) {
    const cJSON *classes = coppice_json_at(known->learner, "/classes");
    for (const cJSON *one = classes ? classes->child : NULL; one; one = one->next) {
        if (!strcmp(text_at(one, ""), label)) {
            return true;
        }
    }
    return false;
}

/* The input "a.b" may come from the column "a". */
static bool is_within(const Record *columns, const char *input) {
    for (size_t i = 0; i < columns->count; i++) {
        size_t size = strlen(record_cell(columns, i));
        if (!strncmp(input, record_cell(columns, i), size) &&
            (!input[size] || input[size] == '.')) {
            return true;
        }
    }
    return false;
}

void known_note_absent(const Known *known, const Record *columns, const char *label) {
    Text list = {0};
    size_t absent = 0;
    for (const cJSON *input = known->inputs ? known->inputs->child : NULL; input;
         input = input->next) {
        double importance = cJSON_GetNumberValue(coppice_json_at(input, "/importance"));
        const char *name = text_at(input, "/name");
        if ((importance >= MATTERS || (importance > 0 && input == known->inputs->child)) &&
            !is_within(columns, name) && absent++ < ABSENT_SHOWN) {
            coppice_text_printf(&list, "%s\"%.80s\" (%.0f%%)", list.size ? ", " : "", name,
                                100 * importance);
        }
    }
    if (absent > ABSENT_SHOWN) {
        coppice_text_printf(&list, " and %zu more", absent - ABSENT_SHOWN);
    }
    if (absent) {
        print_note("%s: there are no values for %s, by share of the learner's importance; "
                   "predictions will be the worse for it",
                   label, text_string(&list));
    }
    coppice_text_finish(&list);
}
