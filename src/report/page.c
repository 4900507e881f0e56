#include "report/page.h"

#include "support/bits.h"
#include "support/quote.h"

#include <string.h>

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1d2430;background:#fff;max-width:1400px;margin:0 "
    "auto;padding:16px 28px 48px}\n"
    "h1{font-size:26px;margin:12px 0;overflow-wrap:anywhere}h2{font-size:20px;margin:36px 0 "
    "8px;border-bottom:1px solid #d8dde4}\n"
    "h3{font-size:16px;margin:24px 0 4px}p{margin:6px 0;max-width:80em}.note{color:#566070;font-size:13px}\n"
    "code,pre,.grid,.source{font:12px/1.5 ui-monospace,'DejaVu Sans "
    "Mono',monospace}code{overflow-wrap:anywhere}\n"
    "pre{background:#f4f6f8;padding:8px;margin:4px "
    "0;white-space:pre-wrap;overflow-wrap:anywhere}summary{cursor:pointer}.beside+details{margin-top:12px}\n"
    "table{border-collapse:collapse}th{text-align:left;color:#566070;font-weight:600}\n"
    "th,td{padding:3px 10px;border-bottom:1px solid #e8ebef;vertical-align:top}\n"
    ".number{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}.better{color:#11692e}."
    "worse{color:#b3261e}\n"
    ".share{white-space:nowrap}.share "
    "b{display:inline-block;width:3.8em;font-weight:400;text-align:right;margin-right:8px}\n"
    ".share span{display:inline-block;width:120px;height:9px;background:#e8ebef}.share "
    "i{display:block;height:9px;background:#d9622b}\n"
    ".figures{display:flex;flex-wrap:wrap;gap:8px 40px;margin:12px 0}.figures "
    "dt{color:#566070;font-size:13px}.figures dd{margin:0;font-size:22px}\n"
    ".scroll{overflow:auto;max-width:100%}.beside{display:flex;flex-wrap:wrap;gap:8px "
    "48px;align-items:flex-start}\n"
    ".loop{display:grid;grid-template-columns:minmax(0,auto) minmax(28%,1fr);gap:16px;align-items:start}\n"
    ".loop>div{max-height:720px;border:1px solid #d8dde4}\n"
    ".grid td,.grid th{border:1px solid #e8ebef;padding:1px 6px;white-space:nowrap}.grid thead "
    "th{position:sticky;top:0;background:#fff}\n"
    ".grid{line-height:1.25}.grid span{white-space:nowrap}.grid .control,.grid .move,.grid "
    ".trigger{white-space:normal}\n"
    ".move{background:#e9f1fb}.trigger{background:#fde6d4}.control{background:#e2f3e2}.constant{background:#"
    "f0ebf8}\n"
    ".grid small{color:#566070;white-space:nowrap}\n"
    ".source{width:100%}.source td{border:0;padding:0 6px;white-space:pre-wrap;color:#6b7482}.source .used "
    "td{color:#1d2430;background:#fff7df}\n"
    "svg{display:block}.plot{max-width:100%;height:auto}\n";

void page_begin(Text *page, const char *title)
{
    title = page_text(page, title);
    text_format(page,
                "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<title>%s</title>\n<style>\n%s</style>\n</head>\n<body>\n<h1>%s</h1>\n",
                title, style, title);
}

void page_end(Text *page)
{
    text_append(page, "</body>\n</html>\n");
}

const char *page_text(const Text *page, const char *string)
{
    return quote_markup(page->arena, string);
}

const char *page_number(const Text *page, double number)
{
    const char *digits = arena_format(page->arena, "%.0f", number);
    Text grouped = {.arena = page->arena};
    for (size_t left = strlen(digits); left; left--)
        text_format(&grouped, "%c%s", *digits++, left > 1 && left % 3 == 1 ? "," : "");
    return text_string(&grouped);
}

void page_share_cell(Text *page, double share)
{
    double percent = 100 * MIN(share, 1);
    text_format(page, "<td class=\"share\"><b>%.1f%%</b><span><i style=\"width:%.1f%%\"></i></span></td>",
                percent, percent);
}

void page_change_cell(Text *page, double before, double after)
{
    double percent = before > 0 ? 100 * (after - before) / before : 0;
    if (percent > -0.05 && percent < 0.05)
        text_append(page, "<td class=\"number\">0.0%</td>");
    else
        text_format(page, "<td class=\"number %s\">%+.1f%%</td>", percent < 0 ? "better" : "worse", percent);
}

void page_figure(Text *page, const char *label, double number)
{
    text_format(page, "<div><dt>%s</dt><dd>%s</dd></div>\n", label, page_number(page, number));
}
