/-! Boolean algebra from Huntington's postulates of 1904. Associativity is not among them. -/

namespace Huntington

axiom B : Type
axiom join : B → B → B
axiom meet : B → B → B
axiom compl : B → B
axiom bot : B
axiom top : B

infixl:65 " ⊔ " => join
infixl:70 " ⊓ " => meet
postfix:max "ᶜ" => compl

axiom join_comm (a b : B) : a ⊔ b = b ⊔ a
axiom meet_comm (a b : B) : a ⊓ b = b ⊓ a
axiom join_bot (a : B) : a ⊔ bot = a
axiom meet_top (a : B) : a ⊓ top = a
axiom join_meet (a b c : B) : a ⊔ b ⊓ c = (a ⊔ b) ⊓ (a ⊔ c)
axiom meet_join (a b c : B) : a ⊓ (b ⊔ c) = a ⊓ b ⊔ a ⊓ c
axiom join_compl (a : B) : a ⊔ aᶜ = top
axiom meet_compl (a : B) : a ⊓ aᶜ = bot

end Huntington
