id: beam_deflection
field: materials
setting: A beam is clamped at one end and loaded at the other.
inputs:
  load: {range: [10, 100], unit: N, meaning: at the free end}
  length: {range: [1.5, 3], beyond: [3, 4.5], unit: m, meaning: of the beam}
  thickness: {range: [3, 5], unit: cm, meaning: of the beam}
outputs:
  deflection:
    unit: mm
    meaning: of the free end
    law: k*load*length**3/thickness**3
    variants:
      - k*load*length**p/thickness**3
      - k*load*(length**3/thickness**3 + b*length/thickness)
constants:
  k: {range: [0.02, 6.25], log: true}
  p: {range: [2.1, 2.8]}
  b: {range: [0.3, 1]}
