/* Copies any string that fits its buffer, and checks the copy.
 * -D N=SIZE sets the size, and -D BUG plants a bug. */
#include <assert.h>

#ifndef N
#define N 20
#endif

int __VERIFIER_nondet_int(void);

void copy(char *to, const char *from) {
    int i = 0;
    while (from[i] != 0) {
        to[i] = from[i];
        i++;
    }
#ifndef BUG
    to[i] = 0;
#endif
}

int main(void) {
    char source[N], target[N];
    for (int i = 0; i < N; i++) {
        source[i] = __VERIFIER_nondet_int();
        target[i] = '?';
    }
    source[N - 1] = 0;

    copy(target, source);

    for (int i = 0; i < N; i++) {
        assert(target[i] == source[i]);
        if (source[i] == 0)
            break;
    }
    return 0;
}
