/* Commands that show one class's calibration and thresholds. */
#include "cli/commands.h"

enum { RECALL_STEPS = 20 };

static double number_at(const cJSON *object, const char *pointer) {
    return cJSON_GetNumberValue(coppice_json_at(object, pointer));
}

static void show_below(cJSON *reply, const char *member) {
    cJSON *rows = cJSON_DetachItemFromObjectCaseSensitive(reply, member);
    print_fields(reply);
    if (rows && rows->child) {
        putchar('\n');
        print_table(rows);
    }
    cJSON_Delete(rows);
}

static void show_bins(cJSON *reply) {
    show_below(reply, "bins");
}

static int recall_step(const cJSON *row) {
    double recall = row ? number_at(row, "/recall") : 0;
    return recall > 0 && recall <= 1 ? 1 + (int)(recall * RECALL_STEPS) : 0;
}

/* Of hundreds of rows, it keeps the highest threshold that reaches each twentieth of recall. */
static void show_thresholds(cJSON *reply) {
    cJSON *rows = coppice_json_at(reply, "/thresholds");
    for (cJSON *row = rows ? rows->child : NULL, *next; row; row = next) {
        next = row->next;
        if (recall_step(row) == recall_step(next)) {
            cJSON_Delete(cJSON_DetachItemViaPointer(rows, row));
        }
    }
    show_below(reply, "thresholds");
}

static Exit show_class(Session *session, const char *route, void (*show)(cJSON *)) {
    const char *label = session_option(session, OPT_CLASS),
               *span = session_option(session, OPT_SPAN);
    Text view = {0};
    coppice_text_printf(&view, "metrics/%s%s%s", route, span ? "?span=" : "", span ? span : "");
    if (label) {
        coppice_text_add(&view, span ? "&class=" : "?class=");
        coppice_text_escape(&view, label);
    }
    coppice_status status =
        coppice_read(session->client, session->name, memory_check(view.failed ? NULL : view.data),
                     session->reply);
    coppice_text_finish(&view);
    return session_show(session, status, show);
}

Exit command_calibration(Session *session) {
    return show_class(session, "calibration", show_bins);
}

Exit command_thresholds(Session *session) {
    return show_class(session, "thresholds", show_thresholds);
}
