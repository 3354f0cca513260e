/* Moves the numbers below a pivot to the front of any array.
 * -D N=SIZE sets the size, and -D BUG plants a bug. */
#include <assert.h>

#ifndef N
#define N 8
#endif

int __VERIFIER_nondet_int(void);

int partition(int *a, int pivot) {
    int border = 0;
    for (int i = 0; i < N; i++) {
#ifdef BUG
        if (a[i] <= pivot) {
#else
        if (a[i] < pivot) {
#endif
            int moved = a[border];
            a[border] = a[i];
            a[i] = moved;
            border++;
        }
    }
    return border;
}

int main(void) {
    int a[N];
    for (int i = 0; i < N; i++)
        a[i] = __VERIFIER_nondet_int();
    int pivot = __VERIFIER_nondet_int();

    int border = partition(a, pivot);

    for (int i = 0; i < border; i++)
        assert(a[i] < pivot);
    for (int i = border; i < N; i++)
        assert(a[i] >= pivot);
    return 0;
}
