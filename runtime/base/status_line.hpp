// A status line at the bottom of a terminal, which is redrawn on standard error. Any thread may
// call these.
#pragma once

#include <string_view>

namespace hmr::detail {

// Whether standard error is a terminal that can redraw a line.
bool has_status_line();

// Draws the text, cut to fit, unless the line is hushed or the process is in the background.
void draw_status_line(std::string_view text);
// Must be called before anything else is printed. Returns true if there was a line. A signal
// handler may call the second form.
bool clear_status_line();
void clear_status_line_in_handler();
// The line is hushed while records go to standard output, which may be the same terminal.
void hush_status_line(bool is_hushed);

}  // namespace hmr::detail
