#undef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
/* A call of `assert` has its meaning without a definition. */
#define assert assert
#endif
#define static_assert _Static_assert
