#include <stdio.h>

enum colour { RED, GREEN = 5, BLUE };
typedef int (*operation)(int, int);

static int next(void) { static int count; return ++count; }
static int add(int a, int b) { return a + b; }
static int larger(int a, int b) { return a > b ? a : b; }
static int fold(operation step, int n) { return n ? step(n, fold(step, n - 1)) : 0; }
static char narrowed(int wide) { return wide; }
int old_style(a, b) int a; char b; { return a - b; }

static int cases(int n) {
    int seen = 0;
    switch (n) {
        case RED: seen += 1;
        default: seen += 10;
        case GREEN: seen += 100; break;
        case BLUE: while (seen < 3) { case 7: seen += 2; }
    }
    return seen;
}

int main(void) {
    for (int n = 0; n < 9; n++) printf("%d\n", cases(n));
    int i = 0, total = 0;
    do {
        if (i % 3 == 0) continue;
        for (int i = 0;; i++) { if (i > 2) break; total += i; }
    } while (++i < 10);
    goto inside;
    while (i < 15) { total *= 2; inside: i += 2; }
    printf("%d %d\n", i, total);
    int skipped = 0 && next(), taken = next() || next(), chosen = skipped ? next() : (next(), next());
    printf("%d %d %d\n", skipped, taken, chosen);
    operation table[] = {add, &larger};
    printf("%d %d\n", fold(table[0], 10), fold(*table[1], 10));
    printf("%d %d %d\n", narrowed(300), old_style(5, 258), ({ int twice = i * 2; twice + 1; }));
    printf("%c%s %u%%\n", 'x', "y" "z", -1);
    return 0;
}
