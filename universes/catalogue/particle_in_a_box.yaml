id: particle_in_a_box
field: quantum physics
setting: A particle is trapped between two walls.
inputs:
  level: {range: [1, 5], meaning: quantum number of the state}
  width: {range: [1.5, 3], unit: nm, meaning: of the trap}
  mass: {range: [1, 3], unit: electron masses, meaning: of the particle}
outputs:
  energy:
    unit: eV
    meaning: of the state
    law: k*level**2/(mass*width**2)
    variants:
      - k*level**p/(mass*width**2)
      - k*level**2/(mass*width**q)
constants:
  k: {range: [0.02, 6.25], log: true}
  p: {range: [1.2, 1.85]}
  q: {range: [1.2, 1.85]}
