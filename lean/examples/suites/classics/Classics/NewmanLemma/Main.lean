namespace NewmanLemma

/-- Zero or more steps of `r`. -/
inductive Steps {α : Type} (r : α → α → Prop) : α → α → Prop
  | refl (a : α) : Steps r a a
  | head {a b c : α} : r a b → Steps r b c → Steps r a c

def Joinable {α : Type} (r : α → α → Prop) (a b : α) : Prop := ∃ c, Steps r a c ∧ Steps r b c

/-- A terminating relation that is locally confluent is confluent. -/
theorem MainTheorem {α : Type} (r : α → α → Prop) (terminates : WellFounded fun b a => r a b)
    (locally : ∀ a b c, r a b → r a c → Joinable r b c) :
    ∀ a b c, Steps r a b → Steps r a c → Joinable r b c := by
  sorry

end NewmanLemma
