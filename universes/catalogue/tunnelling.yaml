id: tunnelling
field: quantum physics
setting: Electrons tunnel across a thin gap.
inputs:
  voltage: {range: [0.1, 1], unit: V, meaning: across the gap}
  width: {range: [0.3, 1.2], unit: nm, meaning: of the gap}
  barrier: {range: [1, 5], unit: eV, meaning: height of the barrier}
outputs:
  current:
    unit: nA
    meaning: across the gap
    law: k*voltage*exp(-b*width*sqrt(barrier))
    variants:
      - k*voltage**p*exp(-b*width*sqrt(barrier))
      - k*voltage*exp(-c*width*barrier)
constants:
  k: {range: [2, 625], log: true}
  c: {range: [0.35, 0.65]}
  b: {range: [0.7, 1.3]}
  p: {range: [1.15, 1.45]}
