/* NVIDIA Maxwell (SM 5.0 to 5.3) as a guest: cubins, pixel shaders and raw code. */
#ifndef GUEST_MAXWELL_MAXWELL_H
#define GUEST_MAXWELL_MAXWELL_H
#include "guest/guest.h"

extern const Guest maxwell_guest;
#endif
