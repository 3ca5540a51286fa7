# Writes OUTPUT, which defines src/cuda/jit/embedded_sources.hpp for the FILES under ROOT.
set(entries "")
foreach(file IN LISTS FILES)
  file(READ "${ROOT}/${file}" text)
  string(REGEX REPLACE "^(src|include)/" "" name "${file}")
  string(APPEND entries "    {\"${name}\", R\"source(${text})source\"},\n")
endforeach()
string(SHA256 digest "${entries}")
file(WRITE "${OUTPUT}" "#include \"cuda/jit/embedded_sources.hpp\"
namespace smalti::detail::cuda {
static constexpr EmbeddedSource sources[] = {
${entries}};
std::span<const EmbeddedSource> embedded_sources() { return sources; }
const char* embedded_sources_digest() { return \"${digest}\"; }
}
")
