#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct point { int x, y; };
struct shape { char name[6]; struct point corners[2]; struct shape *next; long area; };

static struct shape last = {"last", {{1, 2}, [1].y = 4}}, first = {.next = &last, .area = 9};
static int grid[2][3] = {1, 2, 3, {4}}, *middle = &grid[0][1];

static struct point mirrored(struct point p) { int x = p.x; p.x = p.y; p.y = x; return p; }
static int trace(int n, int square[n][n]) { int sum = 0; while (n--) sum += square[n][n]; return sum; }

int main(void) {
    struct shape copy = *first.next;
    copy.corners[0] = mirrored(copy.corners[0]);
    printf("%s %d %d %d %d\n", copy.name, copy.corners[0].x, last.corners[0].x, copy.corners[1].x, copy.corners[1].y);
    printf("%d %d\n", (int)sizeof(struct shape), (int)offsetof(struct shape, next));
    int (*row)[3] = grid + 1, *p = middle;
    *p++ += 10;
    printf("%d %d %d %d\n", grid[0][1], (*row)[0], (int)(p - grid[0]), p > middle);

    int n = grid[0][2], square[n][n];
    for (int i = 0; i < n * n; i++) square[i / n][i % n] = i;
    printf("%d %d\n", trace(n, square), (int)sizeof square);

    struct shape *list = NULL;
    for (int i = 0; i < 3; i++) {
        struct shape *node = calloc(1, sizeof *node);
        node->area += i;
        node->next = list;
        list = node;
    }
    for (struct shape *next; list; list = next) { printf("%ld\n", list->area); next = list->next; free(list); }

    int numbers[5], *heap = malloc(5 * sizeof(int));
    memset(numbers, 1, sizeof numbers);
    numbers[0] = (struct point){7, 8}.y;
    memmove(numbers + 1, numbers, 3 * sizeof(int));
    memcpy(heap, numbers, sizeof numbers);
    printf("%d %d\n", heap[1], heap[2]);

    char text[12] = "ab", padded[5] = {9, 9, 9, 9, 9};
    strcat(strcpy(text + 2, "cd"), "e");
    strncpy(padded, "xy", 4);
    printf("%s %d %d %d\n", text, (int)strlen(text), strcmp(text, "abd") < 0, strncmp(text, "abd", 2));
    printf("%s %d %d\n", padded, padded[3], padded[4]);
    FILE *never = n > 3 ? fopen("absent", "r") : NULL;
    return never != NULL;
}
