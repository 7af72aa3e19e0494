  by_cases all : ∀ y, drinks y
  · exact ⟨Classical.ofNonempty, fun _ => all⟩
  · obtain ⟨x, sober⟩ := Classical.not_forall.mp all
    exact ⟨x, fun h => absurd h sober⟩
