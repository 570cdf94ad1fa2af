/* Keeps the node's lease, and its map of the cluster. It does nothing that could take long. */
#ifndef COPPICE_RUNTIME_LEASEHOLDER_H
#define COPPICE_RUNTIME_LEASEHOLDER_H

/* A Routine's turn, for a Cluster. */
double leaseholder_turn(void *context);

#endif
