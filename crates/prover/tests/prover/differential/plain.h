/* The operations of a generated program, as the prover sees them. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
int __VERIFIER_nondet_int(void);
void __VERIFIER_assume(int);
#define NAME(name) name
#define INPUT(x, at) int x = __VERIFIER_nondet_int(); __VERIFIER_assume(-1 <= x && x <= 3)
#define CHECK(condition) assert(condition)
#define ADD(a, b) ((a) + (b))
#define SUB(a, b) ((a) - (b))
#define MUL(a, b) ((a) * (b))
#define DIV(a, b) ((a) / (b))
#define REM(a, b) ((a) % (b))
#define PURE(a, op, b) ((a) op (b))
#define SET(place, value) place = (value)
#define CELL(array, length, i) array[i]
#define CELL2(array, i, j) array[i][j]
typedef int *pointer;
#define INTO(array, length, i) ((array) + (i))
#define MOVED(p, i) ((p) + (i))
#define AT(p, i) (p)[i]
#define HEAP(count) calloc(count, sizeof(int))
#define FREE(p) free(p)
#define CLEAR(p, count) memset(p, 0, (count) * sizeof(int))
#define COPY(to, from) memmove(to, from, 2 * sizeof(int))
#define IS_NULL(p) (!(p))
#define SHIFT_LEFT(a, b) ((a) << (b))
#define SHIFT_RIGHT(a, b) ((a) >> (b))
#define EITHER(a, op, b) ((a) op (b))
#define BIRTH(t)
#define LOCAL(t) (&t)
#define DEATH(t)
