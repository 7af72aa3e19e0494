def Claim : Prop := True

axiom granted : Claim

theorem main : 1 = 2 := sorry
