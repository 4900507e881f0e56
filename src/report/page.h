/* What the HTML pages share. A page needs no other file and runs no script. */
#ifndef REPORT_PAGE_H
#define REPORT_PAGE_H
#include "support/text.h"

#include <stdint.h>

void page_begin(Text *page, const char *title);
void page_end(Text *page);
/* A user's text, fit for the page. */
const char *page_text(const Text *page, const char *string);
/* "1,234,567". */
const char *page_number(const Text *page, double number);
/* A cell with a percentage and its bar. `share` is from 0 to 1. */
void page_share_cell(Text *page, double share);
/* A cell with the change from `before` to `after`, where less is better. */
void page_change_cell(Text *page, double before, double after);
/* One of the figures at the head of a page, inside <dl class="figures">. */
void page_figure(Text *page, const char *label, double number);
#endif
