/* Turns any N binary digits into their Gray code and back.
 * -D N=SIZE sets the size, and -D BUG plants a bug. */
#include <assert.h>

#ifndef N
#define N 20
#endif

int __VERIFIER_nondet_int(void);

int main(void) {
    int digits[N], gray[N], decoded[N];
    for (int i = 0; i < N; i++)
        digits[i] = __VERIFIER_nondet_int() != 0;

    gray[0] = digits[0];
    for (int i = 1; i < N; i++)
        gray[i] = digits[i] != digits[i - 1];

    decoded[0] = gray[0];
    for (int i = 1; i < N; i++) {
#ifdef BUG
        decoded[i] = gray[i] != gray[i - 1];
#else
        decoded[i] = gray[i] != decoded[i - 1];
#endif
    }

    for (int i = 0; i < N; i++)
        assert(decoded[i] == digits[i]);
    return 0;
}
