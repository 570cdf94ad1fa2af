#include "cli/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/print.h"
#include "reader/cell.h"

/* A LIST is split at commas, and so are LEVELS of probability; a PAIR is NAME=VALUE; a CHOICE is
 * one of its placeholder's words. */
typedef enum {
    FLAG,
    TEXT,
    TEXTS,
    LIST,
    LEVELS,
    PAIRS,
    CHOICE,
    NUMBER,
    AMOUNT,
    WHOLE,
    POSITIVE
} Kind;

typedef struct {
    const char *name;
    Kind kind;
    const char *placeholder, *help;
    char letter;
} Spec;

static const Spec specs[OPT_COUNT] = {
    [OPT_TARGET] = {"target", TEXTS, "COLUMN", "what to predict; repeat for several outputs", 't'},
    [OPT_INPUT] = {"input", PAIRS, "NAME=VALUE", "one input; repeat for more", 'x'},
    [OPT_Y] = {"y", TEXTS, "VALUE", "the target; repeat for several outputs", 'y'},
    [OPT_TASK] = {"task", CHOICE, "classification|regression|control|choice", "the kind of learner",
                  0},
    [OPT_ALGORITHM] = {"algorithm", TEXT, "NAME", "one of those in: coppice algorithms", 0},
    [OPT_REVISION] = {"revision", POSITIVE, "N", "the algorithm's revision (its newest)", 0},
    [OPT_SEED] = {"seed", WHOLE, "N", "the seed of its random choices", 0},
    [OPT_PARAM] = {"param", PAIRS, "NAME=VALUE", "a parameter; repeat for more", 'p'},
    [OPT_TYPE] = {"type", PAIRS, "INPUT=TYPE", "auto, number, category, text, tags, time or ignore",
                  0},
    [OPT_CLASSES] = {"classes", LIST, "A,B", "the classes known in advance", 0},
    [OPT_ACTIONS] = {"actions", LIST, "A,B", "the actions of a control learner", 0},
    [OPT_CLONE] = {"clone", TEXT, "LEARNER", "start as a copy of another learner", 0},
    [OPT_CHECKPOINT] = {"checkpoint", WHOLE, "ID", "copy it as it was at this checkpoint", 0},
    [OPT_DEFINITION] = {"definition", TEXT, "FILE", "send this JSON file as the definition", 0},
    [OPT_COPY] = {"copy", FLAG, "", "start as a copy of the champion", 0},
    [OPT_EMPTY] = {"empty", FLAG, "", "do not learn the kept history first", 0},
    [OPT_ID] = {"id", TEXT, "ID", "joins a call to the label or reward that comes later", 0},
    [OPT_TIME] = {"time", TEXT, "TIME", "for an event clock: RFC 3339 or Unix seconds", 0},
    [OPT_WEIGHT] = {"weight", AMOUNT, "W", "scales the update; 0 only scores it", 0},
    [OPT_ID_COLUMN] = {"id-column", TEXT, "COLUMN", "ids that join predictions to late labels", 0},
    [OPT_TIME_COLUMN] = {"time-column", TEXT, "COLUMN", "when each row happened", 0},
    [OPT_LABEL_TIME_COLUMN] = {"label-time-column", TEXT, "COLUMN", "when its label came (at once)",
                               0},
    [OPT_WEIGHT_COLUMN] = {"weight-column", TEXT, "COLUMN", "each row's weight", 0},
    [OPT_PREDICTIONS] = {"predictions", TEXT, "FILE", "write each prediction there, as JSON Lines",
                         0},
    [OPT_AHEAD] = {"ahead", POSITIVE, "ROWS", "score forecasts of so many rows at a time (1)", 0},
    [OPT_KEEP] = {"keep", TEXTS, "COLUMN", "copy this column to the CSV; repeat for more", 0},
    [OPT_EXPLAIN] = {"explain", FLAG, "", "show each input's contribution", 0},
    [OPT_TERMS] = {"terms", FLAG, "", "show the words and tags that weighed most", 0},
    [OPT_QUANTILES] = {"quantiles", LEVELS, "P,Q", "also give these quantiles, such as 0.1,0.9", 0},
    [OPT_EPISODE] = {"episode", TEXT, "NAME", "the episode that this step belongs to", 0},
    [OPT_REWARD] = {"reward", NUMBER, "R", "what the choice, or the last action, earned", 0},
    [OPT_TERMINATED] = {"terminated", FLAG, "", "the episode has reached its end", 0},
    [OPT_TRUNCATED] = {"truncated", FLAG, "", "the episode was cut short", 0},
    [OPT_RESET] = {"reset", FLAG, "", "abandon the episode and start it anew", 0},
    [OPT_AVAILABLE] = {"available", LIST, "A,B", "choose among these actions only", 0},
    [OPT_KEY] = {"key", TEXT, "KEY", "an idempotency key: repeating it changes nothing", 0},
    [OPT_CANDIDATE] = {"candidate", TEXTS, "ID", "or its JSON, with id and x; repeat for more",
                       'c'},
    [OPT_SLOTS] = {"slots", POSITIVE, "N", "how many places to fill", 0},
    [OPT_BASELINE] = {"baseline", TEXTS, "ID", "what the present system picks; repeat for slots",
                      0},
    [OPT_CHOICE] = {"choice", TEXT, "ID", "the candidate that another system chose", 0},
    [OPT_PROBABILITY] = {"probability", AMOUNT, "P", "the chance with which it did", 0},
    [OPT_SLOT] = {"slot", WHOLE, "N", "the slot that earned it, from 0", 0},
    [OPT_DEFAULT_REWARD] = {"default-reward", NUMBER, "R", "in a log, for decisions without one",
                            0},
    [OPT_FIRST_BASELINE] = {"first-is-baseline", FLAG, "",
                            "in a log, the first candidate is the baseline", 0},
    [OPT_IGNORE] = {"ignore", TEXTS, "COLUMN", "leave this column out; repeat for more", 0},
    [OPT_SKIP_BAD] = {"skip-bad", FLAG, "", "skip and count bad rows instead of stopping", 0},
    [OPT_FROM_LINE] = {"from-line", POSITIVE, "N", "start at this line, to resume a run", 0},
    [OPT_BATCH] = {"batch", POSITIVE, "N", "rows a call (1000)", 0},
    [OPT_FORMAT] = {"format", CHOICE, "csv|tsv|jsonl", "the format (detected)", 0},
    [OPT_SEPARATOR] = {"separator", TEXT, "CHAR", "what parts the cells, or \"tab\" (detected)", 0},
    [OPT_TAG_SEPARATOR] = {"tag-separator", TEXT, "CHAR",
                           "what parts the tags in a cell (, ; or |)", 0},
    [OPT_LITERAL_QUOTES] = {"literal-quotes", FLAG, "", "read quotes as part of the text", 0},
    [OPT_DECIMAL] = {"decimal", CHOICE, "point|comma", "the decimal mark (detected)", 0},
    [OPT_DATES] = {"dates", CHOICE, "day-first|month-first", "how to read 1/2/2024 (detected)", 0},
    [OPT_ENCODING] = {"encoding", TEXT, "NAME", "any that iconv knows (detected)", 0},
    [OPT_MISSING] = {"missing", TEXT, "A,B", "the words for no value (NA, ?, NaN, null...)", 0},
    [OPT_HEADER_LINE] = {"header-line", POSITIVE, "N", "the line of the header (detected)", 0},
    [OPT_COLUMNS] = {"columns", LIST, "A,B", "the names, for a file without a header", 0},
    [OPT_LABEL] = {"label", TEXT, "TEXT", "a note to keep with it", 0},
    [OPT_DROP_KEYS] = {"drop-keys", FLAG, "", "let the undone calls be sent again with their keys",
                       0},
    [OPT_CLASS] = {"class", TEXT, "NAME", "the class, or output, to report on", 0},
    [OPT_SPAN] = {"span", CHOICE, "recent|extended|all", "how far back to look (as needed)", 0},
    [OPT_AFTER] = {"after", WHOLE, "ID", "only the events after this one", 0},
    [OPT_FEATURE] = {"feature", WHOLE, "ID", "only this feature", 0},
    [OPT_HELD] = {"held", FLAG, "", "only the ids that have their labels", 0},
    [OPT_WHERE] = {"where", PAIRS, "INPUT=VALUE", "the examples that have it; repeat for more", 0},
    [OPT_DRY_RUN] = {"dry-run", FLAG, "", "only count, and change nothing", 0},
    [OPT_FROM_STEP] = {"from", WHOLE, "STEP", "the first step", 0},
    [OPT_TO_STEP] = {"to", WHOLE, "STEP", "the last step", 0},
    [OPT_LIMIT] = {"limit", POSITIVE, "N", "at most this many entries", 0},
    [OPT_FROM] = {"from", TEXT, "URL", "the daemon that has the learner (--url)", 0},
    [OPT_TO] = {"to", TEXT, "URL", "the daemon that is to have it", 0},
    [OPT_TO_TOKEN_FILE] = {"to-token-file", TEXT, "FILE", "its token, if that differs", 0},
    [OPT_ROUTE] = {"route", TEXT, "COMMAND", "redirects the proxy; run with NAME appended", 0},
    [OPT_VIA] = {"via", TEXT, "URL", "the proxy, to check that --route worked", 0},
    [OPT_LOSE_CHECKPOINTS] = {"lose-checkpoints", FLAG, "",
                              "go ahead though its checkpoints stay behind", 0},
    [OPT_STEPS] = {"steps", POSITIVE, "N", "stop after N examples a learner (never)", 0},
    [OPT_RATE] = {"rate", AMOUNT, "N", "examples a second a learner; 0 is no limit (200)", 0},
    [OPT_URL] = {"url", TEXT, "URL[,URL...]", "the daemon ($COPPICE_URL, or http://127.0.0.1:8470)",
                 0},
    [OPT_TOKEN_FILE] = {"token-file", TEXT, "FILE", "holds the bearer token ($COPPICE_TOKEN)", 0},
    [OPT_CA_FILE] = {"ca-file", TEXT, "FILE", "certificates to trust ($COPPICE_CA_FILE)", 0},
    [OPT_TIMEOUT] = {"timeout", AMOUNT, "SECONDS", "the limit on one attempt; 0 is none (300)", 0},
    [OPT_RETRIES] = {"retries", WHOLE, "N", "further attempts at a call (4; 15 in mid-stream)", 0},
    [OPT_JSON] = {"json", FLAG, "", "print JSON, for scripts", 0},
    [OPT_QUIET] = {"quiet", FLAG, "", "print no notes or progress", 'q'},
    [OPT_HELP] = {"help", FLAG, "", "print help", 'h'},
};

static bool takes(const Command *command, Option option) {
    return option >= OPT_URL || (command && command->options >> option & 1);
}

static bool is_choice(const char *choices, const char *value) {
    size_t size = strlen(value);
    for (; *choices; choices += *choices == '|') {
        size_t length = strcspn(choices, "|");
        if (length == size && !strncmp(choices, value, size)) {
            return true;
        }
        choices += length;
    }
    return false;
}

static bool are_levels(const char *value) {
    for (char *end = NULL; !end || *end; value = end + 1) {
        double level = strtod(value, &end);
        if (!(level > 0 && level < 1) || !strchr(",", *end)) {
            return false;
        }
    }
    return true;
}

/* What the value should have been, or NULL if it is sound. */
static const char *fault_in(const Spec *spec, const char *value) {
    Spelling spelling;
    bool number = !strpbrk(value, ", '") && cell_number(value, '.', &spelling);
    bool whole = number && !value[strspn(value, "0123456789")];
    switch (spec->kind) {
    case PAIRS:
        return strchr(value, '=') && *value != '=' ? NULL : spec->placeholder;
    case CHOICE:
        return is_choice(spec->placeholder, value) ? NULL : spec->placeholder;
    case LEVELS:
        return are_levels(value) ? NULL : "numbers between 0 and 1, as in 0.1,0.9";
    case NUMBER:
        return number && *value != '\xe2' ? NULL : "a number";
    case AMOUNT:
        return number && *value != '-' && *value != '\xe2' ? NULL : "a number from 0 up";
    case WHOLE:
        return whole ? NULL : "a whole number";
    case POSITIVE:
        return whole && *value != '0' ? NULL : "a whole number from 1 up";
    default:
        return NULL;
    }
}

static Exit store(Arguments *arguments, Option option, const char *value) {
    const Spec *spec = &specs[option];
    Record *values = &arguments->values[option];
    bool is_list = spec->kind == LIST || spec->kind == LEVELS;
    if (fault_in(spec, value)) {
        return fail(EXIT_USAGE, "--%s takes %s, not \"%s\"", spec->name, fault_in(spec, value),
                    value);
    }
    if (values->count && spec->kind != FLAG && spec->kind != TEXTS && !is_list &&
        spec->kind != PAIRS) {
        return fail(EXIT_USAGE, "--%s was given twice%s", spec->name,
                    option == OPT_URL ? "; put commas between several URLs" : "");
    }
    for (const char *comma; is_list && (comma = strchr(value, ',')); value = comma + 1) {
        record_add(values, value, (size_t)(comma - value));
    }
    if ((option == OPT_SEPARATOR || option == OPT_TAG_SEPARATOR) && *value &&
        strchr("\t ", *value)) {
        value = *value == ' ' ? "space" : "tab";
    }
    record_add(values, value, strlen(value));
    return EXIT_OK;
}

static Exit unknown(const char *kind, const char *dashes, const char *word, const Record *valid,
                    const Command *command) {
    const char *nearest = print_nearest(valid, word);
    if (nearest) {
        return fail(EXIT_USAGE, "unknown %s %s%s; did you mean %s%s?", kind, dashes, word, dashes,
                    nearest);
    }
    return fail(EXIT_USAGE, "unknown %s %s%s; see: coppice %s%s--help", kind, dashes, word,
                command ? command->name : "", command ? " " : "");
}

/* What getopt_long returns: an operand, an option's letter, or LONG plus a long option. */
enum { OPERAND = 1, LONG = 256, VERSION = LONG + OPT_COUNT };

/* The options of one command, as getopt_long takes them. */
typedef struct {
    char letters[2 * OPT_COUNT + 3];
    struct option names[OPT_COUNT + 2];
} Syntax;

static Syntax syntax_of(const Command *command) {
    /* Operands come in their turn, and faults are left for the caller to report. */
    Syntax syntax = {.letters = "-:", .names = {{"version", no_argument, NULL, VERSION}}};
    char *letter = syntax.letters + 2;
    struct option *name = syntax.names + 1;
    for (Option option = 0; option < OPT_COUNT; option++) {
        const Spec *spec = &specs[option];
        if (takes(command, option)) {
            *name++ = (struct option){spec->name, spec->kind != FLAG, NULL, LONG + (int)option};
            if (spec->letter) {
                *letter++ = spec->letter;
                letter = stpcpy(letter, spec->kind == FLAG ? "" : ":");
            }
        }
    }
    return syntax;
}

static Exit unknown_option(const Command *command, const char *word) {
    bool is_long = word[1] == '-';
    Record valid = {0};
    for (Option option = 0; is_long && option < OPT_COUNT; option++) {
        if (takes(command, option)) {
            record_add(&valid, specs[option].name, strlen(specs[option].name));
        }
    }
    Exit status = unknown("option", is_long ? "--" : "-", word + 1 + is_long, &valid, command);
    record_finish(&valid);
    return status;
}

/* OPT_COUNT if there is none. Abbreviations are refused, so that a new option can never change what
 * a script means. */
static Option option_for(const Command *command, int code, const char *word) {
    if (code >= LONG && code < VERSION) {
        bool in_full = strcspn(word + 2, "=") == strlen(specs[code - LONG].name);
        return in_full ? (Option)(code - LONG) : OPT_COUNT;
    }
    Option option = 0;
    while (option < OPT_COUNT &&
           !(code && specs[option].letter == code && takes(command, option))) {
        option++;
    }
    return option;
}

/* `code` is what getopt_long made of `word`. */
static Exit parse_option(Arguments *arguments, int code, const char *word) {
    if (!strcmp(word, "--version")) {
        arguments->version = true;
        return EXIT_OK;
    }
    Option option =
        option_for(arguments->command, code == '?' || code == ':' ? optopt : code, word);
    if (option == OPT_COUNT) {
        return unknown_option(arguments->command, word);
    }
    const Spec *spec = &specs[option];
    if (code == ':') {
        return fail(EXIT_USAGE, "%s needs a value: %s", word, spec->placeholder);
    }
    if (spec->kind == FLAG && (code == '?' || (code < LONG && word[2]))) {
        return fail(EXIT_USAGE, "--%s takes no value", spec->name);
    }
    return store(arguments, option, spec->kind == FLAG ? "" : optarg);
}

static Exit parse_command(Arguments *arguments, const Command *commands, const char *word) {
    if (!strcmp(word, "help")) {
        return store(arguments, OPT_HELP, "");
    }
    Record valid = {0};
    for (; commands->name && strcmp(commands->name, word) != 0; commands++) {
        record_add(&valid, commands->name, strlen(commands->name));
    }
    arguments->command = commands->name ? commands : NULL;
    Exit status = commands->name ? EXIT_OK : unknown("command", "", word, &valid, NULL);
    record_finish(&valid);
    return status;
}

static Exit check_operands(const Command *command, size_t given) {
    const char *operands = command->operands;
    size_t most = (*operands != '\0') + (strchr(operands, ' ') != NULL);
    if (given > most || given < most - (strchr(operands, '[') != NULL)) {
        return fail(EXIT_USAGE, "too %s arguments; usage: coppice %s %s",
                    given > most ? "many" : "few", command->name, operands);
    }
    return EXIT_OK;
}

static Exit parse_operand(Arguments *arguments, const Command *commands, const char *word,
                          size_t *given) {
    if (!arguments->command) {
        return parse_command(arguments, commands, word);
    }
    if (++*given <= 2) {
        arguments->operands[*given - 1] = word;
    }
    return EXIT_OK;
}

Exit options_parse(Arguments *arguments, const Command *commands, int count, char **words) {
    size_t given = 0;
    while (optind < count) {
        const char *word = words[optind];
        Syntax syntax = syntax_of(arguments->command);
        int code = getopt_long(count, words, syntax.letters, syntax.names, NULL);
        if (code == -1) {
            break;
        }
        CHECK(code == OPERAND ? parse_operand(arguments, commands, word, &given)
                              : parse_option(arguments, code, word));
    }
    for (int after_dashes = optind; after_dashes < count; after_dashes++) {
        CHECK(parse_operand(arguments, commands, words[after_dashes], &given));
    }
    if (!arguments->command || arguments->version || options_text(arguments, OPT_HELP)) {
        return EXIT_OK;
    }
    return check_operands(arguments->command, given);
}

void options_finish(Arguments *arguments) {
    for (Option option = 0; option < OPT_COUNT; option++) {
        record_finish(&arguments->values[option]);
    }
}

const char *options_name(Option option) {
    return specs[option].name;
}

const char *options_text(const Arguments *arguments, Option option) {
    return arguments->values[option].count ? record_cell(&arguments->values[option], 0) : NULL;
}

double options_number(const Arguments *arguments, Option option, double otherwise) {
    const char *text = options_text(arguments, option);
    return text ? strtod(text, NULL) : otherwise;
}

enum { HELP_COLUMN = 30 };

static void help_line(FILE *out, int used, const char *help) {
    if (used >= HELP_COLUMN - 1) {
        fputc('\n', out);
        used = 0;
    }
    fprintf(out, "%*s%s\n", HELP_COLUMN - used, "", help);
}

void options_help(FILE *out, const Command *commands, const Command *command) {
    if (command) {
        fprintf(out, "Usage: coppice %s %s%s[OPTION...]\n%s.\n", command->name, command->operands,
                *command->operands ? " " : "", command->summary);
        if (command->example) {
            fprintf(out, "\nFor example:\n  %s\n", command->example);
        }
        fputs(command->options ? "\nOptions:\n" : "", out);
    } else {
        fputs("Usage: coppice COMMAND [ARGUMENT...] [OPTION...]\n"
              "The command line of Coppice, the online learning server.\n\nCommands:\n",
              out);
        for (; commands->name; commands++) {
            help_line(out, fprintf(out, "  %s %s", commands->name, commands->operands),
                      commands->summary);
        }
    }
    for (Option option = 0; option < OPT_COUNT; option++) {
        const Spec *spec = &specs[option];
        fputs(option == OPT_URL ? "\nOptions of every command:\n" : "", out);
        if (takes(command, option)) {
            int used =
                spec->letter ? fprintf(out, "  -%c, ", spec->letter) : fprintf(out, "      ");
            used += fprintf(out, "--%s %s", spec->name, spec->placeholder);
            help_line(out, used, spec->help);
        }
    }
    if (!command) {
        fputs("      --version               print the version\n\n"
              "Exit status: 0 done, 1 refused or failed, 2 wrong usage, 3 bad input file,\n"
              "4 daemon unreachable, 130 interrupted. For more: coppice COMMAND --help\n",
              out);
    }
}
