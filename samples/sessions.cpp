// Cuts a web server's log into sessions: runs of one client's requests with no long pause in them.
#include <cstdio>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <hmr/hmr.hpp>

namespace {

struct Session {
  long start;  // in seconds since 1970
  long seconds;
  long requests;
};

// Parses the timestamp at the start of "10/Oct/2000:13:55:36 -0700] ...".
std::optional<long> read_time(hmr::Str text) {
  const hmr::Str shape = "00/Mmm/0000:00:00:00 +0000]";
  if (text.size() < shape.size()) return std::nullopt;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const bool fits = shape[i] == '0'   ? text[i] >= '0' && text[i] <= '9'
                      : shape[i] == '+' ? text[i] == '+' || text[i] == '-'
                                        : shape[i] == text[i] || (shape[i] | 0x20) == 'm';
    if (!fits) return std::nullopt;
  }
  const auto two_digits = [&](std::size_t at) {
    return 10 * (text[at] - '0') + text[at + 1] - '0';
  };
  const std::size_t name =
      hmr::Str("Jan/Feb/Mar/Apr/May/Jun/Jul/Aug/Sep/Oct/Nov/Dec/").find(text.substr(3, 4));
  const int year = 100 * two_digits(7) + two_digits(9);
  if (name == hmr::Str::npos || year == 0) return std::nullopt;
  const hmr::Date first(year, static_cast<int>(name / 4 + 1), 1);
  const int day = two_digits(0);
  if (day < 1 || day > 31 || (first + (day - 1)).day() != day) return std::nullopt;
  if (two_digits(12) > 23 || two_digits(15) > 59 || two_digits(18) > 60) return std::nullopt;
  const long zone = (text[21] == '-' ? -60L : 60L) * (60 * two_digits(22) + two_digits(24));
  return (((first.days() + day - 1) * 24L + two_digits(12)) * 60 + two_digits(15)) * 60 +
         two_digits(18) - zone;
}

}  // namespace

int main(int argc, char** argv) {
  hmr::Context cx(argc, argv);
  std::vector<std::string> inputs;
  int gap_minutes = 30;
  bool skips_bad = false;
  std::string output = "-";
  hmr::CommandLine("Prints client, start in Unix time, seconds and requests for each session.")
      .required("INPUT", inputs,
                "Logs in the common or the combined format; they may be compressed")
      .option("--gap", gap_minutes, "The longest pause within a session, in minutes")
      .flag("--skip-bad", skips_bad, "Count the lines that are no requests, and go on")
      .option("-o", output, "The file to write; - is standard output")
      .parse(argc, argv);
  if (gap_minutes < 0) throw hmr::Error("--gap cannot be negative");

  using Request = std::pair<hmr::Str, long>;
  const hmr::Counter skipped(cx);
  const long gap = 60L * gap_minutes;
  cx.read_lines(inputs)
      .filter([] HMR_FN(hmr::Str line) { return !line.trimmed().empty(); })
      .flat_map<Request>([skips_bad, skipped] HMR_FN(hmr::Str line, auto& emit) {
        line = line.trimmed();
        const std::size_t open = line.find(" [");
        if (const auto time = read_time(open == hmr::Str::npos ? "" : line.substr(open + 2))) {
          emit({line.substr(0, line.find(' ')), *time});
        } else if (skips_bad) {
          ++skipped;
        } else {
          hmr::fail("expected a line such as: client - - [10/Oct/2000:13:55:36 -0700] ...");
        }
      })
      .flat_map_groups<std::pair<hmr::Str, Session>>(
          [] HMR_FN(long time) { return time; },
          [gap] HMR_FN(hmr::Str client, auto& times, auto& emit) {
            Session session{0, 0, 0};
            for (const long time : times) {
              if (session.requests != 0 && time - (session.start + session.seconds) > gap) {
                emit({client, session});
                session.requests = 0;
              }
              if (session.requests++ == 0) session.start = time;
              session.seconds = time - session.start;
            }
            emit({client, session});
          })
      .sort_by_key()  // it is stable, so each client's sessions stay in their order
      .write_tsv(output);
  if (skips_bad && cx.is_root()) std::fprintf(stderr, "skipped %ld lines\n", skipped.value());
}
