/* The middle of two unsigned numbers lies between them, unless their sum wraps. */
void reach_error(void);
unsigned __VERIFIER_nondet_uint(void);

int main(void) {
    unsigned low = __VERIFIER_nondet_uint();
    unsigned high = __VERIFIER_nondet_uint();
    unsigned middle = (low + high) / 2;
    if (low <= high && middle < low)
        reach_error();
    return 0;
}
