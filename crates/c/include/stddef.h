#pragma once
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __WCHAR_TYPE__ wchar_t;
typedef struct {
    long long integer __attribute__((aligned(__BIGGEST_ALIGNMENT__)));
    long double real;
} max_align_t;
#define NULL ((void *)0)
#define offsetof __builtin_offsetof
