#include "cli/targets.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Whole numbers are classes if there are few of them, each seen often, in a narrow range. */
enum { FEW_CLASSES = 10, ROWS_PER_CLASS = 5, SAMPLE_NEEDED = 100 };

/* JSON may quote its numbers, and the daemon reads them all the same. */
bool targets_number(const Field *field, double *value) {
    Spelling spelling;
    const char *json = field->kind == FIELD_NUMBER ? field->json : NULL;
    if (field->kind == FIELD_TEXT && !strpbrk(field->text, ", +") && !cell_is_code(field->text) &&
        cell_number(field->text, '.', &spelling)) {
        json = spelling.json;
    }
    *value = json ? strtod(json, NULL) : 0;
    return json;
}

const char *targets_label(const Field *field) {
    return field->json && !field->spelled ? field->json : field->text;
}

static void note_label(Record *labels, const Field *field) {
    const char *label = targets_label(field);
    if (labels->count <= FEW_CLASSES && !record_has(labels, label)) {
        record_add(labels, label, strlen(label));
    }
}

static bool is_lettered_code(const char *text) {
    size_t letters = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return letters && letters < 3 && text[letters] && text[letters] != '.' &&
           !text[letters + strspn(text + letters, "0123456789.")];
}

static void tally(Targets *targets, const Field *field) {
    double value;
    if (targets_number(field, &value)) {
        targets->least = targets->numbers ? fmin(targets->least, value) : value;
        targets->most = targets->numbers ? fmax(targets->most, value) : value;
        targets->numbers++;
        targets->dressed += field->dressed;
        targets->fractions += value != floor(value);
    } else {
        ++*(field->kind == FIELD_NESTED ? &targets->nested : &targets->words);
    }
    targets->near_numbers +=
        field->kind == FIELD_TEXT && !cell_is_code(field->text) && cell_is_near_number(field->text);
    targets->codes += field->kind == FIELD_TEXT && is_lettered_code(field->text);
    note_label(&targets->labels, field);
}

ReadResult targets_judge(Targets *targets, const Field *field, size_t line, Problem *problem) {
    if (targets->task == UNDECIDED) {
        tally(targets, field);
        return READ_OK;
    }
    double value;
    bool is_number = targets_number(field, &value);
    if (targets->task == REGRESSION && !is_number && field->kind != FIELD_NESTED) {
        return problem_bad_row(problem, line,
                               "the target \"%.80s\" is not a number, as regression needs",
                               field->text);
    }
    if (targets->numbers_as_classes && is_number && value != floor(value)) {
        return problem_fail(problem, line,
                            "the target %.80s is a fraction, though the first rows had suggested "
                            "classes; learn under a new name with --task regression",
                            field->text);
    }
    return READ_OK;
}

/* Diagnoses such as 250.1 and V27 are classes, though most of them look like measurements. */
static bool are_labels_like_numbers(const Targets *targets) {
    size_t distinct = targets->labels.count;
    bool few = distinct <= FEW_CLASSES,
         often = targets->numbers + targets->words >= ROWS_PER_CLASS * distinct;
    if (targets->words && targets->codes == targets->words) {
        return targets->words > 1 || targets->numbers <= 9;
    }
    return few && ((often && targets->dressed == targets->numbers) ||
                   (targets->words > 1 && targets->numbers <= 9 * targets->words && often));
}

const char *targets_infer(Targets *targets, size_t outputs, bool is_sample) {
    size_t distinct = targets->labels.count;
    targets->task = REGRESSION;
    if (outputs > 1 || targets->nested) {
        return "there are several outputs";
    }
    if (targets->numbers && are_labels_like_numbers(targets)) {
        targets->task = CLASSIFICATION;
        return "the target holds labels, though some look like numbers";
    }
    if (targets->fractions && targets->numbers > targets->words) {
        return "the target holds numbers with fractions";
    }
    if (distinct > FEW_CLASSES && targets->numbers > 9 * targets->words) {
        return "the target holds many different numbers";
    }
    targets->task = CLASSIFICATION;
    if (targets->words) {
        /* Amounts written as "12 kg" would each become a class of their own. */
        bool amounts = distinct > FEW_CLASSES && 2 * (targets->near_numbers + targets->numbers) >
                                                     targets->words + targets->numbers;
        return amounts ? NULL : "the target holds labels, not numbers";
    }
    double span = targets->most - targets->least;
    bool is_binary = distinct == 2 && targets->most == 1 && targets->least >= -1;
    if (is_sample && (distinct < 2 || targets->numbers < SAMPLE_NEEDED)) {
        return NULL;
    }
    if (span > FEW_CLASSES && distinct > 2) {
        targets->task = REGRESSION;
        return "the target holds numbers over a wide range";
    }
    targets->numbers_as_classes = true;
    return is_binary || (distinct > 1 && targets->numbers >= ROWS_PER_CLASS * distinct)
               ? "the target holds only a few whole numbers"
               : NULL;
}
