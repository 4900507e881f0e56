/* Parts of the simulator that are loaded on demand, because their libraries would delay every start. */
#ifndef SIM_MODULE_H
#define SIM_MODULE_H

/* The symbol of lib/tta/NAME.so, which stays loaded. Returns NULL if that fails, and `dlerror` says why. */
const void *module_symbol(const char *name, const char *symbol);
#endif
