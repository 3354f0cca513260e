/* Shortest paths over any N edges between 5 nodes: with no negative weight, no distance is negative.
 * -D N=SIZE sets the size, and -D BUG plants a bug. */
#include <assert.h>

#ifndef N
#define N 5
#endif

int __VERIFIER_nondet_int(void);
void __VERIFIER_assume(int);

#define NODES 5
#define FAR 1000000

int any_below(int limit) {
    int value = __VERIFIER_nondet_int();
    __VERIFIER_assume(0 <= value && value < limit);
    return value;
}

int main(void) {
    int from[N], to[N], weight[N], distance[NODES];
    for (int e = 0; e < N; e++) {
        from[e] = any_below(NODES);
        to[e] = any_below(NODES);
        weight[e] = any_below(1000);
    }
    for (int v = 0; v < NODES; v++)
        distance[v] = v == 0 ? 0 : FAR;

    for (int round = 1; round < NODES; round++) {
        for (int e = 0; e < N; e++) {
#ifdef BUG
            int through = distance[from[e]] - weight[e];
#else
            int through = distance[from[e]] + weight[e];
#endif
            if (through < distance[to[e]])
                distance[to[e]] = through;
        }
    }

    for (int v = 0; v < NODES; v++)
        assert(distance[v] >= 0);
    return 0;
}
