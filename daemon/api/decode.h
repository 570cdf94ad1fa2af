/* Request bodies to the packed arguments of a call. */
#ifndef COPPICE_API_DECODE_H
#define COPPICE_API_DECODE_H

#include "runtime/call.h"

typedef enum { FORM_SINGLE, FORM_ARRAY, FORM_LINES } BatchForm;

/* Scratch space that is worth keeping between requests. A zeroed Decoder is ready. */
typedef struct {
    Draft x, y;
    BatchForm form;  /* of the last body */
    Buffer names;    /* those of the example before */
    bool cjson_only; /* no fast path; for comparing the two */
    /* For a choice: the candidate in hand, the names of the one before, and what is packed. */
    Draft candidate;
    Buffer candidate_names, candidates, slate;
} Decoder;

void decoder_reset(Decoder *decoder);
void decoder_finish(Decoder *decoder);

/* Fills in call->args.command, whose `skip` it reads. With `lines` the body is NDJSON. */
Status decode_examples(Decoder *decoder, Slice body, bool lines, CommandKind kind, Call *call,
                       Error *error);
Status decode_turn(Decoder *decoder, Slice body, Call *call, Error *error);
Status decode_policy(Decoder *decoder, Slice body, Call *call, Error *error);

Status decode_origin(Slice body, Call *call, Error *error);
Status decode_patch(Slice body, Call *call, Error *error);
Status decode_challenge(Slice body, Slice name, Call *call, Error *error);
Status decode_label(Slice body, Call *call, Error *error);

#endif
