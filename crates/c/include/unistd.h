#pragma once
#include <stddef.h>
typedef __PTRDIFF_TYPE__ ssize_t;
typedef long off_t;
typedef int pid_t;
#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
unsigned sleep(unsigned);
int usleep(unsigned);
void _exit(int);
pid_t fork(void), getpid(void);
ssize_t read(int, void *, size_t), write(int, const void *, size_t);
