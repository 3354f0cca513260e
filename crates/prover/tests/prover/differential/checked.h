/* The same operations for gcc: operands from left to right or, for EITHER, in both orders, and every fault noticed. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static jmp_buf done;
static int inputs[3], alive, lives[100000], births, coins, tosses;
static void end(const char *why, int line) { printf(line ? " %s:%d" : " %s", why, line); longjmp(done, 1); }
#define GLUE(a, b) a##b
#define JOIN(a, b) GLUE(a, b)
#define NAME(name) JOIN(name, SEED)
#define INPUT(x, at) int x = inputs[at]
#define CHECK(condition) ((condition) ? (void)0 : end("assert", __LINE__))
#define ARITHMETIC(a, b, operation) ({ __auto_type x_ = +(a); __auto_type y_ = +(b); __typeof__(x_ + y_) z_; \
    if (operation((__typeof__(z_))x_, (__typeof__(z_))y_, &z_) && (__typeof__(z_))-1 < 0) end("overflow", 0); z_; })
#define ADD(a, b) ARITHMETIC(a, b, __builtin_add_overflow)
#define SUB(a, b) ARITHMETIC(a, b, __builtin_sub_overflow)
#define MUL(a, b) ARITHMETIC(a, b, __builtin_mul_overflow)
#define DIVISION(a, b, op) ({ __auto_type x_ = +(a); __auto_type y_ = +(b); __typeof__(x_ + y_) z_; \
    if (y_ == 0) end("division", 0); \
    if ((__typeof__(z_))-1 < 0 && y_ == -1 && __builtin_sub_overflow(0, x_, &z_)) end("overflow", 0); x_ op y_; })
#define DIV(a, b) DIVISION(a, b, /)
#define REM(a, b) DIVISION(a, b, %)
#define PURE(a, op, b) ({ __auto_type x_ = +(a); __auto_type y_ = +(b); x_ op y_; })
#define SET(place, value) ({ __auto_type v_ = +(value); place = v_; })
static long inside(__int128 i, long length) { if (i < 0 || i >= length) end("bounds", 0); return i; }
#define CELL(array, length, i) array[inside(i, length)]
#define CELL2(array, i, j) (*({ __int128 r_ = (i), c_ = (j); &array[inside(r_, 2)][inside(c_, 3)]; }))
typedef struct { int *base; long length, offset; int *life; } pointer;
static int heap[8];
static int *at(pointer p, __int128 i) { return p.base + inside(p.offset + i, p.life && !*p.life ? 0 : p.length); }
#define INTO(array, length, i) ((pointer){array, length, i})
#define MOVED(p, i) ({ pointer m_ = p; m_.offset += (i); m_; })
#define AT(p, i) (*at(p, i))
#define HEAP(count) (alive = 1, (pointer){memset(heap, 0, sizeof heap), count, 0, &alive})
#define FREE(p) (alive ? (void)(alive = 0) : end("bounds", 0))
#define CLEAR(p, count) for (int c_ = 0; c_ < (count); c_++) AT(p, c_) = 0
#define COPY(to, from) ({ int a_ = AT(from, 0), b_ = AT(from, 1); AT(to, 0) = a_; AT(to, 1) = b_; })
#define IS_NULL(p) 0
#define COUNT(a, b) ((b) < 0 || (b) >= 8 * (long)sizeof +(a) ? end("shift", 0) : (void)0)
#define SHIFT_LEFT(a, b) ({ COUNT(a, b); __typeof__(+(a)) z_; \
    if (__builtin_mul_overflow(+(a), (__int128)1 << (b), &z_) && (__typeof__(z_))-1 < 0) end("overflow", 0); z_; })
#define SHIFT_RIGHT(a, b) (COUNT(a, b), (a) >> (b))
#define EITHER(a, op, b) ({ int l_, r_; if (coins >> tosses++ & 1) l_ = (a), r_ = (b); else r_ = (b), l_ = (a); l_ op r_; })
#define BIRTH(t) int *t##_life = &lives[births++]; *t##_life = 1
#define LOCAL(t) ((pointer){&t, 1, 0, t##_life})
#define DEATH(t) *t##_life = 0
static void run_all(void (*reset)(void), int (*program)(void)) {
    for (volatile int all = 0; all < 125; all++) {
        inputs[0] = all % 5 - 1, inputs[1] = all / 5 % 5 - 1, inputs[2] = all / 25 - 1;
        volatile int most = 0;
        for (coins = 0; coins < 1 << most; coins++) {
            reset();
            births = tosses = 0;
            if (!setjmp(done)) program();
            if (tosses > most) most = tosses;
        }
    }
    puts("");
}
