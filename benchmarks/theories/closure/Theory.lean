/-! Closure operators on a partial order. -/

namespace Closures

class Order (α : Type) extends LE α where
  refl : ∀ a : α, a ≤ a
  trans : ∀ {a b c : α}, a ≤ b → b ≤ c → a ≤ c
  antisymm : ∀ {a b : α}, a ≤ b → b ≤ a → a = b

class Closure (α : Type) [Order α] where
  cl : α → α
  extensive : ∀ a : α, a ≤ cl a
  least : ∀ {a b : α}, a ≤ cl b → cl a ≤ cl b

export Closure (cl)

variable {α : Type} [Order α]

/-- `m` is the greatest lower bound of `a` and `b`. -/
def IsMeet (a b m : α) : Prop := m ≤ a ∧ m ≤ b ∧ ∀ x, x ≤ a → x ≤ b → x ≤ m

def IsTop (t : α) : Prop := ∀ a, a ≤ t

def Closed [Closure α] (a : α) : Prop := cl a = a

def Dense [Closure α] (a : α) : Prop := IsTop (cl a)

end Closures
