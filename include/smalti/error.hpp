// The exceptions that smalti throws. A call that throws has not written to its outputs.
#pragma once

#include <stdexcept>
#include <string>

#include <smalti/detail/descriptors.hpp>
#include <smalti/detail/macros.hpp>

namespace smalti {

/// The base of all of smalti's exceptions.
class SMALTI_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument breaks a precondition. The message gives its name, its value and what is allowed.
class SMALTI_API InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// An allocation failed. The queue stays usable.
class SMALTI_API OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The device is absent, or its runtime reported a failure.
class SMALTI_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// A container was asked for one side while the other holds newer values.
class SMALTI_API StaleData : public Error {
 public:
  using Error::Error;
};

/// A file cannot be read or written. The message gives the file, the line and the cause.
class SMALTI_API FileError : public Error {
 public:
  using Error::Error;
};

/// A triangular matrix, or a factor that is being computed, has a zero or missing diagonal entry.
class SMALTI_API SingularMatrix : public Error {
 public:
  explicit SingularMatrix(Index row)
      : Error("the pivot on the diagonal of row " + std::to_string(row) +
              " (counting from 0) is zero or missing"),
        row_(row) {}
  /// The first such row, counting from 0.
  Index row() const { return row_; }

 private:
  Index row_;
};

}  // namespace smalti
