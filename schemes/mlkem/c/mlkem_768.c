#define KEM_SET 768
#define KEM_K ((size_t)3)
#include "mlkem_interface.h"
