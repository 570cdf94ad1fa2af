/* What of a log of decisions could not be taken as it stands. */
#ifndef COPPICE_READER_LOSS_H
#define COPPICE_READER_LOSS_H

typedef enum {
    LOSS_DANGLING,
    LOSS_SKIP_LEARN,
    LOSS_CHECKPOINT,
    LOSS_COPY,
    LOSS_LAST_PASSED_OVER = LOSS_COPY, /* the rest are learned from all the same */
    LOSS_SAME_ID,
    LOSS_NO_IDS,
    LOSS_PDROP,
    LOSS_SLOT_FEATURES,
    LOSS_METADATA,
    LOSS_TIME,
    LOSS_OTHER_ACTION,
    LOSS_COUNT
} Loss;

/* In words that follow "3 lines". */
const char *loss_describe(Loss loss);

#endif
