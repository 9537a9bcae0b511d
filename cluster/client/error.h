#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "engine/value/diagnostic.h"

namespace usher::cluster {

// Why a call failed: the API server's Status, or with `code` 0 the reason that no answer came. A
// write that got no answer may still have been stored.
struct ApiError {
  struct Detail {
    std::string reason;  // "FieldValueInvalid"
    std::string field;
    std::string message;
  };

  int code = 0;
  std::string reason;   // "NotFound", "AlreadyExists", "Conflict", ...
  std::string message;  // may quote the object that was sent
  std::vector<Detail> details;
  std::string rest_of_list;  // when a list's pages expire: the token that goes on from there

  // Reads a Status, and takes any other body for the message.
  static ApiError from_reply(int code, std::string_view body);

  bool not_found() const { return code == 404; }
  bool forbidden() const { return code == 403; }
  bool already_exists() const { return code == 409 && reason == "AlreadyExists"; }
  // A stale resourceVersion or uid, or a field that another manager owns.
  bool conflict() const { return code == 409 && !already_exists(); }
  bool invalid() const { return code == 422; }
  bool expired() const { return code == 410; }
  // Whether the same call may well succeed later, with nothing else changed.
  bool transient() const { return code == 0 || code == 401 || code == 429 || code >= 500; }

  // Cause::kNotFound for a 404. Never kUnavailable, which means that there is no cluster at all.
  Diagnostic diagnostic() const;
};

// USHER_TRY and USHER_CHECK work on these too.
template <class T>
using ApiResult = tl::expected<T, ApiError>;

[[nodiscard]] tl::unexpected<ApiError> no_answer(std::string message);

// For USHER_TRY(x, to_result(api.get(...))) in a function that returns a Result.
template <class T>
[[nodiscard]] Result<T> to_result(ApiResult<T> result) {
  return std::move(result).map_error([](const ApiError& error) { return error.diagnostic(); });
}

}  // namespace usher::cluster
