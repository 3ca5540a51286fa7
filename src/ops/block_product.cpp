// Products of block-sparse matrices, and their plans. The result is always new, so c may be an operand, and a
// failure leaves it as it was.
#include "blocks/product.hpp"
#include "ops/block_call.hpp"

namespace smalti::detail {

/// The pattern stays in its compact form until a product needs it.
class blocks::Plan {
 public:
  Plan(const Queue& q, const Product& p)
      : a_(p.a.pattern), b_(p.b.pattern), arena_(arena_of(q)), footprints_(find_pattern(q, p)) {
    for (const Footprint& footprint : footprints_) blocks_ += footprint.blocks;
  }
  Index blocks() const { return blocks_; }

  const SharedPattern& pattern(const Queue& q, BlockCall& call, const Product& p) {
    const auto compare = [&](const char* name, const Pattern& planned, const Operand& given) {
      call.use("plan", planned);
      if (planned.frame.rows->sizes != given.frame().rows->sizes ||
          planned.frame.cols->sizes != given.frame().cols->sizes ||
          !same_positions(q, planned.view, given.view))
        call.check.fail("the pattern of ", name, " is not the one that was planned");
    };
    compare("a", *a_, p.a);
    compare("b", *b_, p.b);
    if (!c_) {
      c_ = pattern_of(q, p.frame(), footprints_);
      footprints_ = {};
    }
    call.use("plan", *c_);
    return c_;
  }

 private:
  SharedPattern a_, b_, c_;
  std::shared_ptr<const Arena> arena_;
  std::vector<Footprint> footprints_;
  Index blocks_ = 0;
};

namespace {

using blocks::Matrix;

/// The checked operands of a product.
struct Factors {
  Factors(const Queue& q, BlockCall& call, const BlockTerms& terms)
      : a(call.operand("matrix a", terms.a)),
        b(call.operand("matrix b", terms.b)),
        product{terms.a.matrix->type,
                call.number("alpha", terms.alpha),
                a,
                b,
                terms.filter.threshold,
                {},
                static_cast<double>(q.device().memory) - terms.a.matrix->bytes() -
                    (terms.b.matrix == terms.a.matrix ? 0 : terms.b.matrix->bytes())} {
    call.same_sizes("the rows of b", *b.frame().rows, "the columns of a", *a.frame().cols);
    call.threshold(terms.filter);
  }

  blocks::Operand a, b;
  blocks::Product product;
};

}  // namespace

void multiply_blocks(const Queue& q, const BlockTerms& terms, const Factor& beta, Matrix* c) {
  BlockCall call(q, "multiply", c);
  Factors factors(q, call, terms);
  blocks::Product& p = factors.product;
  call.same_sizes("the rows of c", *c->pattern->frame.rows, "the rows of a", *p.frame().rows);
  call.same_sizes("the columns of c", *c->pattern->frame.cols, "the columns of b", *p.frame().cols);
  p.old = blocks::addend(call.number("beta", beta), c->view());
  if (c != terms.a.matrix && c != terms.b.matrix) p.room -= c->bytes();

  blocks::SharedPattern pattern = terms.keeps_pattern ? c->pattern : nullptr;
  if (terms.planned) pattern = blocks::unite(q, p.old.blocks, present(terms.plan).pattern(q, call, p));
  if (!terms.keeps_pattern && is_known(p.alpha, 0)) {
    const Matrix kept =
        multiply_into(q, p, p.old.blocks.count > 0 ? c->pattern : make_pattern(q, p.frame(), {}));
    return call.replace(*c, p.threshold > 0 ? without_small_blocks(q, kept, p.threshold) : kept);
  }
  call.replace(*c, pattern ? multiply_into(q, p, pattern) : multiply(q, p));
}

BlockHandle multiply_blocks(const Queue& q, const BlockTerms& terms) {
  BlockCall call(q, "multiply", terms.a.matrix);
  return std::make_shared<Matrix>(multiply(q, Factors(q, call, terms).product));
}

std::shared_ptr<blocks::Plan> plan_blocks(const Queue& q, const BlockOperand& a, const BlockOperand& b) {
  BlockCall call(q, "BlockProductPlan", a.matrix);
  auto plan = std::make_shared<blocks::Plan>(q, Factors(q, call, {{1}, a, b, {}}).product);
  q.wait();
  return plan;
}

Index planned_blocks(const blocks::Plan* plan) { return present(plan).blocks(); }

}  // namespace smalti::detail
