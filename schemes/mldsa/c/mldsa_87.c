#define SET 87
#define K ((size_t)8)
#define L ((size_t)7)
#include "mldsa_interface.h"
