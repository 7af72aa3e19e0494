  have units : e = u := by simpa [f_left, f_right, g_left, g_right] using interchange e u u e
  subst units
  intro a b
  have same := interchange a e e b
  have swapped := interchange e a b e
  have other := interchange b e e a
  simp only [f_left, f_right, g_left, g_right] at same swapped other
  exact ⟨same, swapped.trans other.symm⟩
