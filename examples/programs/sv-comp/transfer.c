/* Coins move between two jars, and none is lost. */
void reach_error(void);
int __VERIFIER_nondet_int(void);

int main(void) {
    int total = __VERIFIER_nondet_int();
    if (total < 0)
        return 0;
    int left = total, right = 0;
    while (left > 0) {
        left--;
        right++;
    }
    if (right != total)
        reach_error();
    return 0;
}
