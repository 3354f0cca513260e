/* What both files of a generated program include. No type whose bytes are read has padding. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
struct plain { u32 a; u16 h[2]; u8 b[4]; float f; };
struct __attribute__((packed)) wire { u8 kind; u32 length; int16_t check; u8 last; };
union word {
    u32 w; u16 h[2]; u8 b[4]; int8_t c[4]; float f;
    struct { unsigned low : 3; int middle : 14; unsigned high : 15; } bits;
};
struct link { struct link *next; };
struct node { u32 key; struct link link; u8 name[4]; u32 (*op)(u32); };
struct vector { u32 length; u16 cells[]; };
#define OWNER(pointer) ((struct node *)((char *)(pointer) - offsetof(struct node, link)))
/* The bits of a NaN that an operation gives differ between processors. */
static inline double clean(double number) { return number == number ? number : 0.5; }
static inline u32 whole(double number) { return number > -2e9 && number < 2e9 ? (u32)(int)number : 7; }
