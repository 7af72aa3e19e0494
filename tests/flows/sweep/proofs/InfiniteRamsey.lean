  have halve : ∀ (s : Nat → Prop) (f : Nat → Bool), Infinite s →
      ∃ c, Infinite fun m => s m ∧ f m = c := by
    intro s f infinite
    by_cases often : Infinite fun m => s m ∧ f m = true
    · exact ⟨true, often⟩
    · obtain ⟨bound, never⟩ := Classical.not_forall.mp often
      refine ⟨false, fun n => ?_⟩
      obtain ⟨m, large, member⟩ := infinite (n + bound)
      exact ⟨m, by omega, member, Bool.eq_false_iff.mpr fun h => never ⟨m, by omega, member, h⟩⟩
  have thin : ∀ s : {s // Infinite s}, ∃ (a : Nat) (c : Bool) (t : {s // Infinite s}),
      s.1 a ∧ ∀ m, t.1 m → s.1 m ∧ a < m ∧ colour a m = c := by
    intro s
    obtain ⟨a, _, member⟩ := s.2 0
    obtain ⟨c, often⟩ := halve (fun m => s.1 m ∧ a < m) (colour a) fun n => by
      obtain ⟨m, large, hm⟩ := s.2 (n + a)
      exact ⟨m, by omega, hm, by omega⟩
    exact ⟨a, c, ⟨_, often⟩, member, fun m hm => ⟨hm.1.1, hm.1.2, hm.2⟩⟩
  obtain ⟨point, thin⟩ := Classical.axiomOfChoice thin
  obtain ⟨tint, thin⟩ := Classical.axiomOfChoice thin
  obtain ⟨rest, thin⟩ := Classical.axiomOfChoice thin
  let stage (n : Nat) := Nat.repeat rest n ⟨fun _ => True, fun n => ⟨n + 1, by omega, trivial⟩⟩
  have nested : ∀ i j, i < j → ∀ m, (stage j).1 m → (rest (stage i)).1 m := by
    intro i j less
    induction less with
    | refl => exact fun _ h => h
    | step _ ih => exact fun m h => ih m ((thin _).2 m h).1
  have later := fun i j less => ((thin (stage i)).2 _ (nested i j less _ (thin (stage j)).1)).2
  have grows : ∀ i, i ≤ point (stage i) := by
    intro i
    induction i with
    | zero => omega
    | succ i ih => have := (later i (i + 1) (by omega)).1; omega
  obtain ⟨c, often⟩ :=
    halve (fun _ => True) (fun i => tint (stage i)) fun n => ⟨n + 1, by omega, trivial⟩
  refine ⟨fun a => ∃ i, point (stage i) = a ∧ tint (stage i) = c, c, fun n => ?_, ?_⟩
  · obtain ⟨i, large, _, same⟩ := often n
    exact ⟨_, Nat.lt_of_lt_of_le large (grows i), i, rfl, same⟩
  · rintro _ _ ⟨i, rfl, same⟩ ⟨j, rfl, _⟩ less
    rcases Nat.lt_trichotomy i j with h | rfl | h
    · exact (later i j h).2.trans same
    · omega
    · have := (later j i h).1
      omega
