/* What a learner knows about its inputs: their names, types and levels, and the column that each
 * number, level or part of a time occupies. Indexes are never reused.
 * Learners read these structures; only this module and binder.c change them. */
#ifndef COPPICE_DATA_SCHEMA_H
#define COPPICE_DATA_SCHEMA_H

#include "base/dictionary.h"
#include "base/error.h"
#include "data/caps.h"
#include "data/fields.h"
#include "data/terms.h"

/* The numbers of these enumerations are stored. */
typedef enum {
    INPUT_AUTO,
    INPUT_NUMBER,
    INPUT_CATEGORY,
    INPUT_TIME,
    INPUT_IGNORE,
    INPUT_TEXT, /* this and the next only where terms are read */
    INPUT_TAGS,
    INPUT_TYPE_COUNT
} InputType;

typedef enum { CELL_NUMBER, CELL_LEVEL, CELL_TIME, CELL_KIND_COUNT } CellKind;

extern const char *const input_type_names[INPUT_TYPE_COUNT + 1];

/* Column 0 is the constant 1, and belongs to no input. A time has consecutive columns: the sine
 * and cosine of the time of day, the same at twice the frequency, then the days of the week. */
enum { COLUMN_CONSTANT = 0, TIME_WAVES = 4, TIME_COLUMNS = TIME_WAVES + 7 };

typedef struct {
    uint32_t input; /* NONE for the constant, and once the input has been retyped */
    CellKind kind;
    uint32_t part; /* the level's index, or which of a time's columns */
} Column;

typedef struct {
    uint32_t column;
    uint32_t likeness; /* of its spelling, where terms are read */
    uint64_t count;
} Level;

typedef struct {
    InputType type;
    bool quoted;                         /* has been warned of a quoted number */
    uint32_t number_column, time_column; /* NONE until it has had such a value */
    uint64_t count, numbers, times;      /* values learned from */
    double mean, squares;                /* of the numbers, by Welford's method; for reports */
    uint32_t buckets;                    /* how many of `words` are buckets */
    Dictionary words;
    Level *levels; /* one for each word */

    /* The rest only where terms are read. */
    uint64_t texts, sets;   /* values that were read as text; as tags or keys */
    uint64_t fractions;     /* numbers that were not whole */
    double lowest, highest; /* of the whole ones */
    double recurrence;      /* the share of recent values that were a level seen before */
} Input;

/* The input that stands for the names which came too late to be inputs of their own. */
#define OTHER_KEYS "(other keys)"

typedef struct {
    Heap *heap;
    bool discrete;       /* under `auto`, every value is a level */
    bool reads_terms;    /* the rules of reading.h apply, and rows have ids and terms */
    uint32_t other_keys; /* that input; NONE until there is one */
    Dictionary names;
    Input *inputs; /* one for each name */
    Column *columns;
    uint32_t column_count;
    uint32_t declared;     /* the first inputs, which name an array's positions */
    uint32_t array_length; /* NONE until an array has been learned from */
    uint32_t version;      /* changes with the inputs' names or types */
    uint32_t ignored;      /* how many inputs are */
} Schema;

/* One input's value in one example. */
typedef struct {
    double number; /* the raw number, or a time's hour of the day */
    uint32_t column;
    uint16_t input;
    uint8_t kind; /* a CellKind */
    uint8_t weekday;
} Cell;

/* The inputs present in an example, in ascending order of input. */
typedef struct {
    const Cell *cells;
    uint32_t count;
    /* Values of known inputs that have no column yet, such as a new level, in no set order. */
    const Cell *unseen;
    uint32_t unseen_count;

    /* The rest is empty unless the schema reads terms. */
    const Term *ids;   /* levels, codes and months: at most one for an input, in ascending order */
    const Term *terms; /* words, then tags and keys; an input's are together, and each comes once */
    uint32_t id_count, term_count;
    const char *spellings;
} Row;

static inline Slice row_spelling(const Row *row, const Term *term) {
    return (Slice){row->spellings + term->start, term->size};
}

/* The array of which `name` is an item, as "tags" is for "tags.3"; empty if there is none. */
Slice name_array(Slice name);

/* Whether `name` is an item of an array, at `position` or later. */
bool name_is_item_from(Slice name, uint32_t position);

/* NULL if the input has none among `cells`. */
const Cell *row_cell(const Row *row, uint32_t input);

/* An entry of a definition's `inputs`. A list of them is packed with declaration_codec. */
typedef struct {
    Slice name;
    InputType type;
    Fields levels;
} Declaration;

void declaration_codec(Declaration *declaration, Codec *codec);

bool schema_init(Schema *schema, Heap *heap, bool discrete);
void schema_codec(Schema *schema, Codec *codec);

Status schema_check_declarations(const Schema *schema, Slice packed, Error *error);
/* The known input that a declaration gives another type, or NONE. */
uint32_t schema_retyped_by(const Schema *schema, const Declaration *declaration);
/* Adds the input and its levels, forgetting all about one that it retypes. False when memory runs
 * out. */
bool schema_declare(Schema *schema, const Declaration *declaration);

/* Each returns NONE when memory runs out. */
uint32_t schema_add_input(Schema *schema, Slice name);
uint32_t schema_add_columns(Schema *schema, uint32_t input, CellKind kind);

/* The column of a level, or of its bucket. NONE if it has none, unless `grow` adds it. */
uint32_t schema_level_column(Schema *schema, uint32_t input, Slice word, bool grow);

/* Gives a level a name that tells nothing, and no count. False when memory runs out. */
bool schema_unname_level(Schema *schema, uint32_t column);
/* Whether that has been done to any level of the input. */
bool input_has_unnamed_level(const Input *input);

/* The refusal of a value that a declared number cannot take. */
Status schema_refuse_number(Slice name, Value value, Error *error);

/* Counts a row that was learned from. */
void schema_observe(Schema *schema, const Row *row);

/* Whether a cell that came from storage fits this schema. */
bool schema_holds(const Schema *schema, const Cell *cell);

static inline uint32_t schema_input_count(const Schema *schema) {
    return schema->names.count;
}

static inline Slice schema_input_name(const Schema *schema, uint32_t input) {
    return dictionary_word(&schema->names, input);
}

/* A bucket's word starts with a byte that UTF-8 never holds. */
static inline bool level_is_bucket(Slice word) {
    return word.size == 2 && word.data[0] == '\xff';
}

/* Appends a column's name for people: "temp", "city=Oslo", "when.sin24", "when.mon". */
void schema_column_name(const Schema *schema, uint32_t column, Buffer *out);

#endif
