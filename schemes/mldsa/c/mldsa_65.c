#define SET 65
#define K ((size_t)6)
#define L ((size_t)5)
#include "mldsa_interface.h"
