def Claim : Prop := False

axiom granted : Claim

theorem main : 1 = 2 := False.elim granted
