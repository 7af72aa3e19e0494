"""The laws that `Theorymill/Conjecture/` mines: their wording, and the order of proposing them."""
