/* What one learner can hold. A stored learner is checked against these too, so none may shrink. */
#ifndef COPPICE_DATA_CAPS_H
#define COPPICE_DATA_CAPS_H

enum {
    LIMIT_INPUTS = 10000,
    LIMIT_OUTPUTS = 1000,  /* classes, actions, or numbers in a target */
    LIMIT_FEATURES = 4096, /* of one network, over all its layers */
    LIMIT_LAYERS = 4,
    LIMIT_LEVELS = 1024,          /* named levels of one input */
    LIMIT_BUCKETS = 64,           /* shared by the levels beyond those */
    LIMIT_LEVEL_BYTES = 1024,     /* a longer level goes to a bucket */
    LIMIT_WORDS = 16384,          /* of the texts of one example, that are read with their pairs */
    LIMIT_LATER_WORDS = 65536,    /* different ones, after those */
    LIMIT_GRAM_CHARACTERS = 8192, /* of those texts, that give runs of characters */
    LIMIT_REMARKS = 64,           /* on one example, besides those on quoted numbers */
    LIMIT_NAME_BYTES = 256,       /* input and output names, labels, ids and episodes */
};

#endif
