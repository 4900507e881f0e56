/* AMD GCN 1.1 (Sea Islands) kernels and pixel shaders as a guest. */
#ifndef GUEST_GCN_GCN_H
#define GUEST_GCN_GCN_H
#include "guest/guest.h"

extern const Guest gcn_guest;
#endif
