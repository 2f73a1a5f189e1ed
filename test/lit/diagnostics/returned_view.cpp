// RUN: %diagnose | FileCheck %s --implicit-check-not=error:
#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <hmr/hmr.hpp>

struct Named {
  hmr::Str name;
  long id;
};

struct Wrapped {
  explicit Wrapped(const std::string& text) : view(text) {}
  hmr::Str view;
};

inline hmr::Str first_word(hmr::Str text) { return text.substr(0, text.find(' ')); }

// NOLINTBEGIN(clang-analyzer-*, bugprone-dangling-handle, performance-*): each of these dangles on purpose
inline hmr::Str label(long i) {
  const std::string in_function = std::to_string(i);
  // CHECK-DAG: view.cpp:[[#@LINE+1]]:{{.*}} error: {{.*}} 'in_function'
  return in_function;
}

struct Spell {
  std::pair<hmr::Str, hmr::Str> operator()(long i) const {
    const std::string in_functor = std::to_string(i);
    std::pair<hmr::Str, hmr::Str> both;
    both.second = in_functor;
    // CHECK-DAG: view.cpp:[[#@LINE+1]]:{{.*}} error: {{.*}} 'in_functor'
    return both;
  }
};

void dangling(const hmr::Context& cx) {
  std::ignore = cx.range(0, 3).map(label);
  std::ignore = cx.range(0, 3).map(Spell());
  std::ignore = cx.range(0, 3).map([](long i) -> hmr::Str {
    const std::vector<std::string> spellings{"none", std::to_string(i)};
    // CHECK-DAG: view.cpp:[[#@LINE+1]]:{{.*}} error: {{.*}} 'spellings'
    return *std::ranges::max_element(spellings);
  });
  const auto towns = cx.parallelize(std::vector<std::string>{"lisbon"});
  const auto numbers = cx.range(0, 3);
  std::ignore = towns.map([](const std::string& town) -> hmr::Str {
    std::string s = town + ", Portugal";
    // CHECK-DAG: view.cpp:[[#@LINE+1]]:{{.*}} error: the lambda returns a view of the local variable 's', {{.*}} std::string or an hmr::Text<N>
    return s;
  });
  std::ignore = numbers.map([] HMR_FN(long i) {
    char b[2] = {'n', char('0' + i)};
    // CHECK-DAG: view.cpp:[[#@LINE+1]]:{{.*}} error: {{.*}} 'b'
    return hmr::Str(b, 2);
  });
  std::ignore = numbers.map([] HMR_FN(long i) {
    hmr::Text<8> text;
    text.push_back(char('0' + i));
    // CHECK-DAG: view.cpp:[[#@LINE+1]]:{{.*}} error: {{.*}} 'text'
    return std::pair<hmr::Str, long>(text, i);
  });
  // CHECK-DAG: view.cpp:[[#@LINE+1]]:{{.*}} error: {{.*}} a temporary
  std::ignore = numbers.map([](long i) { return Named{std::to_string(i), i}; });
  // CHECK-DAG: view.cpp:[[#@LINE+1]]:{{.*}} error: {{.*}} 'copy'
  std::ignore = towns.key_by([](std::string copy) { return first_word(copy).trimmed(); });
  std::ignore = numbers.map([](auto i) {
    const std::vector<float> row(3, float(i));
    // CHECK-DAG: view.cpp:[[#@LINE+1]]:{{.*}} error: {{.*}} 'row'
    return std::make_pair(i, hmr::Span<float>(row.data(), row.size()));
  });
  std::ignore = towns.map([](const std::string& town) {
    const std::string twice = town + " " + town;
    std::vector<hmr::Str> all;
    for (const hmr::Str word : hmr::words(twice)) all.push_back(word);
    // CHECK-DAG: view.cpp:[[#@LINE+1]]:{{.*}} error: {{.*}} 'twice'
    return all;
  });
  std::ignore = towns.map([](const std::string& town) {
    const std::string longer = town + "!";
    std::optional<hmr::Str> chosen;
    if (town.size() > 3) chosen = longer;
    // CHECK-DAG: view.cpp:[[#@LINE+1]]:{{.*}} error: {{.*}} 'longer'
    return chosen;
  });
  std::ignore = towns.map([](const std::string& town) {
    const std::string quoted = "'" + town + "'";
    // CHECK-DAG: view.cpp:[[#@LINE+1]]:{{.*}} error: {{.*}} 'quoted'
    return Wrapped(quoted).view;
  });
  cx.read_lines("-").reduce({}, [](hmr::Str a, hmr::Str b) {
    const std::string both = std::string(a) + std::string(b);
    // CHECK-DAG: view.cpp:[[#@LINE+1]]:{{.*}} error: {{.*}} 'both'
    return both.c_str();
  });
}
// NOLINTEND(clang-analyzer-*, bugprone-dangling-handle, performance-*)

void sound(const hmr::Context& cx, const std::map<std::string, std::string>& countries) {
  const auto lines = cx.read_lines("-");
  std::ignore = lines.map([](hmr::Str line) {
    const std::vector<hmr::Str> names{"low", line};
    const std::vector<hmr::Str> copies(names.begin(), names.end());
    return std::max({names[line.size() % 2], copies.front(), line});
  });
  std::ignore = lines.map([](hmr::Str line) {
    const std::string copy(line);
    const std::pair<hmr::Str, hmr::Str> both(line, copy);
    return both.first;
  });
  std::ignore = lines.map([] HMR_FN(hmr::Str line) {
    std::array<hmr::Str, 2> fields{};
    std::size_t count = 0;
    for (const hmr::Str field : hmr::split(line, ',')) fields[count++ % 2] = field;
    const hmr::Str other = first_word(line);
    return std::min(fields[0], other);
  });
  std::ignore = lines.map([&](hmr::Str line) -> hmr::Str {
    const std::string key(line);
    const auto found = countries.find(key);
    return found != countries.end() ? hmr::Str(found->second) : line.substr(line.find(key));
  });
  std::ignore = lines.map([](hmr::Str line) {
    const std::string copy(line);
    return std::pair<hmr::Str, std::string>(line, copy);
  });
  std::ignore = lines.map([](hmr::Str line) {
    const std::string copy(line);
    hmr::Str view = copy;
    view = line.substr(view.size() / 2);
    return Named{view, long(copy.size())};
  });
  std::ignore = lines.map([] HMR_FN(hmr::Str line) {
    const char* const names[] = {"even", "odd"};
    const std::optional<hmr::Str> some = line;
    return std::pair(names[line.size() % 2], some.value_or("none"));
  });
  std::ignore = lines.flat_map<hmr::Str>([](hmr::Str line, auto& emit) { emit(std::string(line)); });
}
