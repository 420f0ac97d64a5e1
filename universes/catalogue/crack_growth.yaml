id: crack_growth
field: materials
setting: A cracked plate is loaded over and over.
inputs:
  stress: {range: [1, 4], beyond: [4, 6], unit: 100 MPa, meaning: range of each cycle}
  crack_length: {range: [1, 10], unit: mm, meaning: so far}
outputs:
  growth:
    unit: nm
    meaning: of the crack in one cycle
    law: k*stress**3*crack_length**1.5
    variants:
      - k*stress**p*crack_length**q
      - k*stress**2*(crack_length + b*crack_length**2)
constants:
  k: {range: [0.02, 6.25], log: true}
  p: {range: [2.1, 2.9]}
  q: {range: [1.05, 1.4]}
  b: {range: [0.08, 0.3]}
