#define SET 44
#define K ((size_t)4)
#define L ((size_t)4)
#include "mldsa_interface.h"
