#define __STDC__ 1
#define __STDC_HOSTED__ 1
#define __STDC_VERSION__ 201710L
#define __WHEREFORE__ 1
#define __DATE__ "Jan  1 1970"
#define __TIME__ "00:00:00"
#define __CHAR_BIT__ 8
#define __INT_MAX__ 2147483647
#define __SIZEOF_INT__ 4
#define __SIZE_TYPE__ unsigned long
#define __PTRDIFF_TYPE__ long
#ifdef __LP64__
#define __LONG_MAX__ 9223372036854775807L
#define __SIZEOF_LONG__ 8
#else
#define __LONG_MAX__ 2147483647L
#define __SIZEOF_LONG__ 4
#endif
#define __SIZEOF_POINTER__ __SIZEOF_LONG__
