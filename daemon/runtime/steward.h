/* Takes slots and hands them over, until the node has its share. */
#ifndef COPPICE_RUNTIME_STEWARD_H
#define COPPICE_RUNTIME_STEWARD_H

/* A Routine's turn, for a Runtime. */
double steward_turn(void *context);

#endif
