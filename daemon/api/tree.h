/* Reading cJSON trees: members by exact name, and values as packed fields. */
#ifndef COPPICE_API_TREE_H
#define COPPICE_API_TREE_H

#include <cjson/cJSON.h>

#include "api/scan.h"
#include "base/error.h"
#include "data/fields.h"

/* Parses text that scan_value has passed. The caller deletes the tree. */
Status tree_parse(Slice text, cJSON **tree, Error *error);

/* Scans and parses a whole body. */
Status tree_parse_body(Slice body, cJSON **tree, Error *error);

/* Sets members[i] to the member of `object` called names[i], or to NULL if that is absent or null.
 * It refuses other names and repeated ones. `names` ends with NULL; `what` is for messages. */
Status tree_members(const cJSON *object, const char *what, const char *const *names,
                    const cJSON **members, Error *error);

/* Missing, for an array or an object. */
Value tree_value(const cJSON *node);

/* These leave *value alone for a NULL member. */
Status tree_bool(const cJSON *member, bool *value, Error *error);
Status tree_number(const cJSON *member, double *value, Error *error);
Status tree_integer(const cJSON *member, uint64_t *value, Error *error);
Status tree_string(const cJSON *member, Slice *value, Error *error);
/* A string or an integer, of 1 to LIMIT_NAME_BYTES bytes. `room` backs an integer's text. */
Status tree_name(const cJSON *member, char room[NUMBER_TEXT_SIZE], Slice *value, Error *error);

/* RFC 3339 or Unix seconds, as the latter. */
Status tree_time(const cJSON *member, double *value, Error *error);

/* Each packs a member into an empty draft. A NULL member gives SHAPE_NONE. */
Status tree_inputs(const cJSON *member, Draft *draft, Fields *fields, Error *error);
/* A scalar, or an array or object of scalars. */
Status tree_flat(const cJSON *member, Draft *draft, Fields *fields, Error *error);
/* An array of scalars. */
Status tree_list(const cJSON *member, Draft *draft, Fields *fields, Error *error);

#endif
