/* Three cells of a thousand stay related, however long the loop goes on.
 * `--engine cegar` proves it with only those three kept. */
#include <assert.h>

int __VERIFIER_nondet_int(void);

enum { ACCEPTED = 7, REFUSED = 500, TOTAL = 999 };

int counters[1000];

int main(void) {
    while (__VERIFIER_nondet_int() && counters[TOTAL] < 1000000) {
        int slot = __VERIFIER_nondet_int();
        if (slot == ACCEPTED || slot == REFUSED) {
            counters[slot]++;
            counters[TOTAL]++;
        } else if (0 <= slot && slot < TOTAL) {
            counters[slot] = __VERIFIER_nondet_int();
        }
    }
    assert(counters[ACCEPTED] + counters[REFUSED] == counters[TOTAL]);
    return 0;
}
