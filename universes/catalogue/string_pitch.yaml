id: string_pitch
field: waves
setting: A stretched string is plucked.
inputs:
  tension: {range: [10, 100], unit: N, meaning: in the string}
  density: {range: [1, 8], unit: g/m, meaning: mass for each length}
  length: {range: [0.3, 1.5], unit: m, meaning: of the string}
outputs:
  frequency:
    unit: Hz
    meaning: of the lowest note
    law: k*sqrt(tension/density)/length
    variants:
      - k*tension**p/(sqrt(density)*length)
      - k*sqrt(tension/density)/length**q
constants:
  k: {range: [1, 312.5], log: true}
  p: {range: [0.6, 0.85]}
  q: {range: [1.12, 1.45]}
