id: grain_strength
field: materials
setting: Samples of a metal with different grain sizes are pulled until they yield.
inputs:
  grain_size: {range: [1, 25], unit: µm, meaning: mean diameter of a grain}
  strain: {range: [0.02, 0.3], meaning: from earlier cold work}
outputs:
  strength:
    unit: MPa
    meaning: stress at yield
    law: k*(b + 1/sqrt(grain_size) + c*sqrt(strain))
    variants:
      - k*(b + strain**p)/sqrt(grain_size)
      - k*(b + 1/sqrt(grain_size) + c*strain)
constants:
  k: {range: [8, 2500], log: true}
  b: {range: [0.1, 0.3]}
  c: {range: [0.5, 1.5]}
  p: {range: [0.6, 0.9]}
