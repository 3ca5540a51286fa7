// Checks of what a call throws.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>

namespace smalti::testing {

inline ::testing::AssertionResult mentions(const std::string& text,
                                           std::initializer_list<std::string> parts) {
  for (const std::string& part : parts) {
    if (text.find(part) == std::string::npos)
      return ::testing::AssertionFailure() << "\"" << text << "\" lacks \"" << part << "\"";
  }
  return ::testing::AssertionSuccess();
}

/// Whether `call` throws an `Exception` whose message has all of the parts.
template <class Exception, class Call>
::testing::AssertionResult throws(const Call& call, std::initializer_list<std::string> parts) {
  try {
    call();
  } catch (const Exception& error) {
    return mentions(error.what(), parts);
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace smalti::testing
