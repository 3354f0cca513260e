/* Sorting, searching, and numbers from text. */

/* Which pairs a library compares is open, so all are; so is the order of equal elements. */
void qsort(element *base, const size_t count, const size_t size, int (*compare)(const void *, const void *)) {
    size_t step = size / sizeof(element);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            if (i != j) (*compare)(base + i * step, base + j * step);
    for (size_t i = 1; i < count; i++) {
        for (size_t j = i; j > 0; j--) {
            int order = (*compare)(base + (j - 1) * step, base + j * step);
            if (order < 0 || (order == 0 && choose("order of equal elements"))) break;
            for (size_t k = 0; k < step; k++) {
                element kept = base[j * step + k];
                base[j * step + k] = base[(j - 1) * step + k];
                base[(j - 1) * step + k] = kept;
            }
        }
    }
}

void *bsearch(const void *key, const element *base, const size_t count, const size_t size, int (*compare)(const void *, const void *)) {
    size_t step = size / sizeof(element), low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = (*compare)(key, base + middle * step);
        if (order == 0) return (void *)(base + middle * step);
        if (order < 0) high = middle;
        else low = middle + 1;
    }
    return 0;
}

static int digit_value(const char c) {
    return c >= '0' && c <= '9' ? c - '0' : c >= 'a' && c <= 'z' ? c - 'a' + 10 : c >= 'A' && c <= 'Z' ? c - 'A' + 10 : 36;
}

/* The bits of the number, or of the nearest one of a type whose greatest number is `greatest`. */
static unsigned long long number_in(const char *text, char **const end, const int given_base, const _Bool is_signed, const unsigned long long greatest) {
    if (given_base < 0 || given_base == 1 || given_base > 36) refuse("a base that is not from 2 to 36");
    size_t at = 0;
    while (text[at] == ' ' || (text[at] >= '\t' && text[at] <= '\r')) at++;
    _Bool is_negative = text[at] == '-';
    if (is_negative || text[at] == '+') at++;
    int base = given_base;
    if ((given_base == 0 || given_base == 16) && text[at] == '0' && (text[at + 1] | 32) == 'x' && digit_value(text[at + 2]) < 16) {
        base = 16;
        at += 2;
    } else if (given_base == 0) {
        base = text[at] == '0' ? 8 : 10;
    }
    unsigned long long value = 0, limit = greatest + (is_signed && is_negative);
    size_t first = at;
    _Bool overflows = 0;
    for (;; at++) {
        int digit = digit_value(text[at]);
        if (digit >= base) break;
        overflows = overflows || value > (limit - digit) / base;
        value = overflows ? limit : value * base + digit;
    }
    if (end) *end = (char *)text + (at > first ? at : 0);
    if (overflows) set_errno(34);
    return is_negative && (is_signed || !overflows) ? -value : value;
}

long strtol(const char *text, char **const end, const int base) {
    return number_in(text, end, base, 1, -1UL / 2);
}

unsigned long strtoul(const char *text, char **const end, const int base) {
    return number_in(text, end, base, 0, -1UL);
}

long long strtoll(const char *text, char **const end, const int base) {
    return number_in(text, end, base, 1, -1ULL / 2);
}

unsigned long long strtoull(const char *text, char **const end, const int base) {
    return number_in(text, end, base, 0, -1ULL);
}

int atoi(const char *text) {
    return strtol(text, 0, 10);
}

long atol(const char *text) {
    return strtol(text, 0, 10);
}

long long atoll(const char *text) {
    return strtoll(text, 0, 10);
}
