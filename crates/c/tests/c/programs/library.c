#include <inttypes.h>
#include <iso646.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SIGN(order) ((order) < 0 ? -1 : (order) > 0 ? 1 : 0)
#define AT(text, found) printf("%d ", (found) ? (int)((char *)(found) - (text)) : -1)
#define FORMAT(format, ...) \
    printf("%d ", snprintf(buffer, sizeof buffer, format, __VA_ARGS__)); \
    puts(buffer); \
    SAY(format "\n", __VA_ARGS__)
#define SAY(format, ...) say(format __VA_OPT__(,) __VA_ARGS__)
#define KIND(x) _Generic((x), char: 1, signed char: 2, int: 3, long: 4, long long: 5, char *: 6, default: 0)

struct point { int x, y; };
static int is_ready;

__attribute__((constructor)) static void second(void) { is_ready *= 3; }
__attribute__((constructor(200))) static void first(void) { is_ready = 2; }

static void say(const char *format, ...) {
    va_list list;
    va_start(list, format);
    vprintf(format, list);
    va_end(list);
}

static int twice(int x) { return 2 * x; }

static long mixed(int count, ...) {
    va_list list, copy;
    va_start(list, count);
    va_copy(copy, list);
    long sum = 0;
    while (count--) sum += va_arg(list, int);
    sum += va_arg(list, long);
    sum += va_arg(list, double);
    sum += *va_arg(list, char *);
    sum += va_arg(list, struct point).y;
    typedef int (*function)(int);
    function last = va_arg(list, function);
    return sum + last(va_arg(copy, int));
}

static int by_x(const void *a, const void *b) { return ((const struct point *)a)->x - ((const struct point *)b)->x; }

static void strings(void) {
    char text[] = "one, two;;three", copy[20] = "ab", *rest = text;
    AT(text, strchr(text, 't')); AT(text, strchr(text, 0)); AT(text, strchr(text, 'z'));
    AT(text, strrchr(text, 'o')); AT(text, strrchr(text, 'z')); AT(text, strpbrk(text, ";,"));
    AT(text, strstr(text, "thr")); AT(text, strstr(text, "")); AT(text, strstr(text, "threes"));
    AT(text, memchr(text, ';', 9)); AT(text, memchr(text, ';', 8));
    printf("%zu %zu %zu\n", strspn(text, "eno"), strcspn(text, ";"), strnlen(text, 4));
    printf("%d %d %d\n", SIGN(memcmp("a\x80", "a\x01", 2)), SIGN(strcasecmp("AB", "ab")), SIGN(strncasecmp("Ab", "aC", 2)));
    puts(strncat(copy, "cdef", 3));
    puts(strdup(copy));
    puts(strsep(&rest, " "));
    for (char *word = strtok(rest, ";"); word; word = strtok(NULL, ";")) puts(word);
}

static void numbers(void) {
    static const char *const texts[] = {"", " -12x", "0x1F", "0x", "077", "+z", "9223372036854775808", "-9223372036854775808", "-99999999999999999999"};
    for (int i = 0; i < 9; i++) {
        for (int base = 0; base <= 36; base += base ? 20 : 16) {
            char *end;
            long value = strtol(texts[i], &end, base);
            printf("%ld %d ", value, (int)(end - texts[i]));
            printf("%llu\n", strtoull(texts[i], NULL, base));
        }
    }
    struct point points[] = {{3, 0}, {1, 1}, {4, 2}, {2, 3}}, key = {4};
    qsort(points, 4, sizeof *points, by_x);
    struct point *found = bsearch(&key, points, 4, sizeof *points, by_x);
    printf("%d %d %d %d\n", points[0].y, points[1].y, found->y, atoi(" 42"));
}

static void formats(void) {
    char buffer[24];
    FORMAT("%d%% %i %u", INT_MIN, 0, -1);
    FORMAT("%5d|%-5d|%05d|%+d|% d", 42, 42, -42, 0, 7);
    FORMAT("%.3d|%.0d|%6.3x|%#x|%#o|%#X", 5, 0, 255, 0, 8, 171);
    FORMAT("%hhd %hu %ld %zu", 200, -1, LONG_MIN, (size_t)3);
    FORMAT("%c|%3c|%s|%-4s|%.2s", 'a', 'b', "cd", "e", "fgh");
    FORMAT("%*d|%.*s|%#06x", -4, 1, 1, "xy", 10);
    FORMAT("%" PRIu64 " %" PRIXFAST16, UINT64_MAX, (uint_fast16_t)255);
    printf("%d\n", snprintf(NULL, 0, "%d", 1000));
}

static void builtins(void) {
    static const unsigned long long edges[] = {0, 1, 2, 0x80, 0xffffffff, 0x100000000, LLONG_MAX, LLONG_MIN, -2, -1};
    enum { WIDTH = 32 - __builtin_clz(100), SWAPPED = __builtin_bswap16(0x1234) };
    printf("%d %d\n", WIDTH, SWAPPED);
    for (int i = 0; i < 10; i++) {
        unsigned long long a = edges[i];
        printf("%d %d %d %llx ", __builtin_popcountll(a), __builtin_parity(a), __builtin_ffs(a), __builtin_bswap64(a));
        if (a) printf("%d %d\n", __builtin_clzll(a), __builtin_ctzl(a));
        for (int j = 0; j < 10; j++) {
            unsigned long long b = edges[j], u;
            long long s;
            signed char c;
            putchar('0' + __builtin_add_overflow(a, (long long)b, &s));
            putchar('0' + __builtin_sub_overflow((long long)a, b, &u));
            putchar('0' + __builtin_mul_overflow((long long)a, (long long)b, &s));
            putchar('0' + __builtin_umulll_overflow(a, b, &u));
            putchar('0' + __builtin_sub_overflow((int)a, (unsigned)b, &c));
            printf(" %lld %llu %d\n", s, u, c);
        }
    }
    char c = 0;
    printf("%d %d %d %d %d %d\n", KIND(c), KIND((signed char)c), KIND('c'), KIND(1LL), KIND("c"), KIND(1u));
    printf("%d %d\n", __builtin_types_compatible_p(long, int64_t), __builtin_choose_expr(not __builtin_constant_p(c), 7, "x"));
}

static void atomics(void) {
    atomic_int count = INT_MAX;
    atomic_flag flag = ATOMIC_FLAG_INIT;
    int expected = 0;
    atomic_fetch_add(&count, 2);
    printf("%d ", atomic_compare_exchange_strong(&count, &expected, 5));
    printf("%d ", atomic_compare_exchange_strong(&count, &expected, 5));
    printf("%d ", count++);
    printf("%d ", count *= 2);
    printf("%d ", atomic_exchange(&count, 1));
    printf("%d ", atomic_flag_test_and_set(&flag));
    printf("%d ", atomic_flag_test_and_set(&flag));
    __auto_type other = expected + 1;
    __atomic_exchange(&expected, &other, &other, __ATOMIC_SEQ_CST);
    printf("%d ", other);
    printf("%d ", __sync_xor_and_fetch(&expected, 3));
    printf("%d\n", __sync_val_compare_and_swap(&expected, 0, 3));
}

int main(void) {
    strings();
    numbers();
    formats();
    builtins();
    atomics();
    SAY("done\n");
    printf("%ld\n", mixed(2, 3, (char)4, 5L, 6.5f, "a", (struct point){1, 2}, twice));
#if __has_include(<stdio.h>) && !__has_include("absent.h") && __has_attribute(packed) && __has_builtin(__builtin_clz)
#line 70 "made.y"
    printf("%d %s %d\n", is_ready, __FILE__, __LINE__);
#endif
}
