#pragma once
#include <stddef.h>
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX __INT_MAX__
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), *alloca(size_t);
void free(void *), exit(int), _Exit(int), quick_exit(int), abort(void);
void srand(unsigned), srandom(unsigned);
int atexit(void (*)(void)), rand(void), abs(int), atoi(const char *);
long random(void), labs(long), atol(const char *), strtol(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
long long llabs(long long);
double atof(const char *), strtod(const char *, char **);
char *getenv(const char *);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
long long atoll(const char *), strtoll(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
