/* The command line: every option, what a command is, and parsing and help for both. */
#ifndef COPPICE_CLI_OPTIONS_H
#define COPPICE_CLI_OPTIONS_H

#include <stdio.h>

#include "reader/record.h"

/* Scripts depend on these. */
typedef enum {
    EXIT_OK = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_BAD_INPUT = 3,
    EXIT_UNREACHABLE = 4,
    EXIT_INTERRUPTED = 130
} Exit;

/* Returns from the calling function unless `call` gives EXIT_OK. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        Exit checked = (call);                                                                     \
        if (checked != EXIT_OK) {                                                                  \
            return checked;                                                                        \
        }                                                                                          \
    } while (0)

/* In the order that help shows them. Those from OPT_URL on belong to every command. */
typedef enum {
    OPT_TARGET,
    OPT_INPUT,
    OPT_Y,
    OPT_TASK,
    OPT_ALGORITHM,
    OPT_REVISION,
    OPT_SEED,
    OPT_PARAM,
    OPT_TYPE,
    OPT_CLASSES,
    OPT_ACTIONS,
    OPT_CLONE,
    OPT_CHECKPOINT,
    OPT_DEFINITION,
    OPT_COPY,
    OPT_EMPTY,
    OPT_ID,
    OPT_TIME,
    OPT_WEIGHT,
    OPT_ID_COLUMN,
    OPT_TIME_COLUMN,
    OPT_LABEL_TIME_COLUMN,
    OPT_WEIGHT_COLUMN,
    OPT_PREDICTIONS,
    OPT_AHEAD,
    OPT_KEEP,
    OPT_EXPLAIN,
    OPT_TERMS,
    OPT_QUANTILES,
    OPT_EPISODE,
    OPT_REWARD,
    OPT_TERMINATED,
    OPT_TRUNCATED,
    OPT_RESET,
    OPT_AVAILABLE,
    OPT_KEY,
    OPT_CANDIDATE,
    OPT_SLOTS,
    OPT_BASELINE,
    OPT_CHOICE,
    OPT_PROBABILITY,
    OPT_SLOT,
    OPT_DEFAULT_REWARD,
    OPT_FIRST_BASELINE,
    OPT_IGNORE,
    OPT_SKIP_BAD,
    OPT_FROM_LINE,
    OPT_BATCH,
    OPT_FORMAT,
    OPT_SEPARATOR,
    OPT_TAG_SEPARATOR,
    OPT_LITERAL_QUOTES,
    OPT_DECIMAL,
    OPT_DATES,
    OPT_ENCODING,
    OPT_MISSING,
    OPT_HEADER_LINE,
    OPT_COLUMNS,
    OPT_LABEL,
    OPT_DROP_KEYS,
    OPT_CLASS,
    OPT_SPAN,
    OPT_AFTER,
    OPT_FEATURE,
    OPT_HELD,
    OPT_WHERE,
    OPT_DRY_RUN,
    OPT_FROM_STEP,
    OPT_TO_STEP,
    OPT_LIMIT,
    OPT_FROM,
    OPT_TO,
    OPT_TO_TOKEN_FILE,
    OPT_ROUTE,
    OPT_VIA,
    OPT_LOSE_CHECKPOINTS,
    OPT_STEPS,
    OPT_RATE,
    OPT_URL,
    OPT_TOKEN_FILE,
    OPT_CA_FILE,
    OPT_TIMEOUT,
    OPT_RETRIES,
    OPT_JSON,
    OPT_QUIET,
    OPT_HELP,
    OPT_COUNT
} Option;

__extension__ typedef unsigned __int128 OptionSet;
_Static_assert(OPT_URL <= 128, "a command's own options are the bits of an OptionSet");

#define WITH(option) ((OptionSet)1 << OPT_##option)
#define WITH_RANGE(first, last) ((WITH(last) << 1) - WITH(first))

typedef struct Session Session;

typedef struct {
    const char *name;
    const char *operands; /* as in "NAME [FILE]"; their number is read from this */
    const char *summary;
    const char *example; /* or NULL */
    OptionSet options;
    Exit (*run)(Session *session);
} Command;

typedef struct {
    const Command *command; /* NULL if only help or the version was asked for */
    const char *operands[2];
    Record values[OPT_COUNT]; /* each time an option was given; a flag's value is "" */
    bool version;
} Arguments;

/* Takes main's arguments, once. `commands` ends with a NULL name. Prints what is wrong, if anything
 * is. */
Exit options_parse(Arguments *arguments, const Command *commands, int count, char **words);
void options_finish(Arguments *arguments);

/* Help for one command, or with NULL for the program. */
void options_help(FILE *out, const Command *commands, const Command *command);

/* Without its dashes. */
const char *options_name(Option option);

/* The option's value, or NULL. Numbers were checked when they were parsed. */
const char *options_text(const Arguments *arguments, Option option);
double options_number(const Arguments *arguments, Option option, double otherwise);

#endif
