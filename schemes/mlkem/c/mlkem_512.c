#define KEM_SET 512
#define KEM_K ((size_t)2)
#include "mlkem_interface.h"
