/* All ranks, the owner included, update the same elements at once in every mix of call, count and
 * datatype. No update may be lost, and no element may be seen half written. */
#ifndef CONTENTION_H
#define CONTENTION_H

int contention_main(void);

#endif
