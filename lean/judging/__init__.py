"""The parts of the judge that are not Lean: its processes, and what is handed to them."""
