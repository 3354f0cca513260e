/* Sorts any array by swapping neighbours until none are out of order.
 * -D N=SIZE sets the size, and -D BUG plants a bug. */
#include <assert.h>

#ifndef N
#define N 5
#endif

int __VERIFIER_nondet_int(void);

void sort(int *a) {
    int swapped = 1;
    while (swapped) {
        swapped = 0;
        for (int i = 1; i < N; i++) {
            if (a[i - 1] > a[i]) {
                int larger = a[i - 1];
                a[i - 1] = a[i];
                a[i] = larger;
#ifdef BUG
                swapped = i < N - 1;
#else
                swapped = 1;
#endif
            }
        }
    }
}

int main(void) {
    int a[N];
    for (int i = 0; i < N; i++)
        a[i] = __VERIFIER_nondet_int();

    sort(a);

    for (int i = 1; i < N; i++)
        assert(a[i - 1] <= a[i]);
    return 0;
}
