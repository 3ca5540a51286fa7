// Products of block-sparse matrices, and their plans. The result is always new, so c may be an operand, and a
// failure leaves it as it was.
#include "blocks/product.hpp"
#include "ops/block_call.hpp"

namespace smalti::detail {

/// The pattern stays in its compact form until a product needs it.
class blocks::Plan {
 public:
  Plan(const Queue& q, const Product& p)
      : arena_(arena_of(q)), a_(p.a), b_(p.b), footprints_(find_pattern(q, p)) {
    for (const Footprint& footprint : footprints_) blocks_ += footprint.blocks;
  }
  Index blocks() const { return blocks_; }

  /// An operand as it was planned. Its values are gone.
  const Operand* left(BlockCall& call) const { return used(call, a_); }
  const Operand* right(BlockCall& call) const { return used(call, b_); }

  void compare(const Queue& q, const BlockCall& call, const Product& p) const {
    const auto one = [&](const char* name, const Operand& planned, const Operand& given) {
      if (!same_blocks(q, *planned.pattern, *given.pattern))
        call.check.fail("the pattern of ", name, " is not the one that was planned");
    };
    one("a", a_, p.a);
    one("b", b_, p.b);
  }

  /// Of operands that have been compared.
  Matrix multiply(const Queue& q, BlockCall& call, const Product& p) {
    if (!c_) {
      const SharedPattern found = pattern_of(q, p.frame(), footprints_);
      tally_ = tally_of(q, p.a.view, p.b.view, found->view);
      c_ = found;
      footprints_ = {};
    }
    call.use("plan", *c_);
    const SharedPattern pattern = unite(q, p.old.blocks, c_);
    return multiply_into(q, p, pattern, pattern == c_ ? &tally_ : nullptr);
  }

 private:
  static const Operand* used(BlockCall& call, const Operand& planned) {
    call.use("plan", *planned.stored);
    call.use("plan", *planned.pattern);
    return &planned;
  }

  std::shared_ptr<const Arena> arena_;
  Operand a_, b_;
  SharedPattern c_;
  Tally tally_{};
  std::vector<Footprint> footprints_;
  Index blocks_ = 0;
};

namespace {

using blocks::Matrix;

/// The checked operands of a product.
struct Factors {
  Factors(const Queue& q, BlockCall& call, const BlockTerms& terms)
      : a(call.operand("matrix a", terms.a, terms.planned ? present(terms.plan).left(call) : nullptr)),
        b(call.operand("matrix b", terms.b, terms.planned ? terms.plan->right(call) : nullptr)),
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

  if (terms.planned) terms.plan->compare(q, call, p);
  if (terms.planned && !is_known(p.alpha, 0)) return call.replace(*c, terms.plan->multiply(q, call, p));
  if (terms.keeps_pattern) return call.replace(*c, multiply_into(q, p, c->pattern));
  if (!is_known(p.alpha, 0)) return call.replace(*c, multiply(q, p));
  const Matrix kept =
      multiply_into(q, p, p.old.blocks.count > 0 ? c->pattern : make_pattern(q, p.frame(), {}));
  call.replace(*c, p.threshold > 0 ? without_small_blocks(q, kept, p.threshold) : kept);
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
