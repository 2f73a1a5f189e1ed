// A coroutine that starts when it is awaited. A GPU task is written as straight-line code, and
// yields to the executor's other streams whenever it waits for its own.
#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace hmr::detail {

template <class T>
struct Returned {
  void return_value(T result) { value.emplace(std::move(result)); }
  T take() { return std::move(value).value(); }  // NOLINT(bugprone-unchecked-optional-access)
  std::optional<T> value;
};

template <>
struct Returned<void> {
  void return_void() {}
  void take() {}
};

// The language calls these members through an object, whether they use it or not.
// NOLINTBEGIN(readability-convert-member-functions-to-static, readability-identifier-naming)
template <class T = void>
class [[nodiscard]] Async {
 public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct ResumeCaller : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle ended) noexcept { return ended.promise().caller; }
  };

  struct promise_type : Returned<T> {
    Async get_return_object() { return Async(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    void unhandled_exception() { failure = std::current_exception(); }

    std::coroutine_handle<> caller = std::noop_coroutine();
    std::exception_ptr failure;
  };

  Async(Async&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Async& operator=(Async&&) = delete;
  ~Async() {
    if (handle_) handle_.destroy();
  }

  // Starts the outermost coroutine, which nothing awaits.
  void start() { handle_.resume(); }
  [[nodiscard]] bool is_done() const { return handle_.done(); }

  bool await_ready() noexcept { return false; }
  Handle await_suspend(std::coroutine_handle<> caller) noexcept {
    handle_.promise().caller = caller;
    return handle_;
  }
  T await_resume() {
    if (handle_.promise().failure) std::rethrow_exception(handle_.promise().failure);
    return handle_.promise().take();
  }

 private:
  explicit Async(Handle handle) : handle_(handle) {}

  Handle handle_;
};
// NOLINTEND(readability-convert-member-functions-to-static, readability-identifier-naming)

}  // namespace hmr::detail
