/* Sorts any array by moving the least of the rest to the front.
 * -D N=SIZE sets the size, and -D BUG plants a bug. */
#include <assert.h>

#ifndef N
#define N 5
#endif

int __VERIFIER_nondet_int(void);

void sort(int *a) {
    for (int i = 0; i < N; i++) {
        int least = i;
        for (int j = i + 1; j < N; j++) {
#ifdef BUG
            if (a[j] < a[i])
#else
            if (a[j] < a[least])
#endif
                least = j;
        }
        int displaced = a[i];
        a[i] = a[least];
        a[least] = displaced;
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
