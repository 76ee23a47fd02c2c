"""The recipes for enthalpies of formation: any level -> G4(MP2) -> G4 -> experiment, and the graph alone."""
