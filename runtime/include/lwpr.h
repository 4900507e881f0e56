/* Lightweight printing through the STDOUT operation, as OpenASIP's library of this name has it. */
#ifndef LWPR_H
#define LWPR_H
#ifdef __cplusplus
extern "C" {
#endif
void lwpr_print_str(const char *text);
void lwpr_print_int(int number);
void lwpr_print_hex(int number); /* lower case, no prefix */
void lwpr_newline(void);
#ifdef __cplusplus
}
#endif
#endif
