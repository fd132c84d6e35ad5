#define KEM_SET 1024
#define KEM_K ((size_t)4)
#include "mlkem_interface.h"
